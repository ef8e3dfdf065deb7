package export

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Format is a form in which runs are handed over. It is also the extension of the file.
type Format string

// The formats. Package handover writes them all, including those that need pictures.
const (
	MP4     Format = "mp4"
	GIF     Format = "gif"
	HTML    Format = "html"
	CSV     Format = "csv"
	Parquet Format = "parquet"
	Bundle  Format = "bundle"
	// Model is a folder with the runs' model files and programs.
	Model Format = "model"
)

// Option is a set of choices that only some formats have.
type Option uint8

// The options.
const (
	Signals Option = 1 << iota
	PerTrial
	Speed
	View
)

// formats is the list that both the export command and mujoco_export offer.
var formats = []struct {
	Format
	takes     Option
	mediaType string
}{
	{MP4, Speed | View, "video/mp4"}, {GIF, Speed | View, "image/gif"}, {HTML, Signals | View, "text/html"},
	{CSV, Signals | PerTrial, "text/csv"}, {Parquet, Signals | PerTrial, "application/vnd.apache.parquet"},
	{Bundle, 0, "application/octet-stream"}, {Model, 0, "inode/directory"},
}

// MediaType is "" for what is no format.
func (f Format) MediaType() string {
	for _, each := range formats {
		if each.Format == f {
			return each.mediaType
		}
	}
	return ""
}

// Values lists all the formats.
func (Format) Values() (names []string) {
	for _, each := range formats {
		names = append(names, string(each.Format))
	}
	return names
}

// FormatOf tells a format from a file's extension. It is "" if that names none.
func FormatOf(path string) Format {
	for _, each := range formats {
		if strings.EqualFold(filepath.Ext(path), "."+string(each.Format)) {
			return each.Format
		}
	}
	return ""
}

// IsVideo reports whether the format shows one run's motion.
func (f Format) IsVideo() bool { return f == MP4 || f == GIF }

// CheckOption refuses an option that was given and would have no effect. name is what the user calls it.
func (f Format) CheckOption(option Option, name string, given bool) error {
	var takers []string
	for _, each := range formats {
		if each.takes&option != 0 {
			takers = append(takers, string(each.Format))
		}
	}
	if !given || slices.Contains(takers, string(f)) {
		return nil
	}
	return fmt.Errorf("%s is for %s, not for %s", name, strings.Join(takers, ", "), f)
}
