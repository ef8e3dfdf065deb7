//go:build !linux

package cpython

import "syscall"

var readBriefly, writeBriefly = syscall.Read, syscall.Write
