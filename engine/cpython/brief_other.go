//go:build !linux

package cpython

var waitBriefly = waitFor
