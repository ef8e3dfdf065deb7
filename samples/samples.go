// Package samples holds the built-in models.
package samples

import "embed"

//go:embed *.xml
var files embed.FS

// PegProgram is a controller for the sample "peg", which the demo runs.
//
//go:embed peg_comply.py
var PegProgram string

// Names lists the samples.
var Names = []string{"pendulum", "cartpole", "arm2", "box_drop", "peg"}

// XML returns a sample's MJCF.
func XML(name string) ([]byte, error) { return files.ReadFile(name + ".xml") }
