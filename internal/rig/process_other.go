//go:build !linux

package rig

import "syscall"

// dieWithParent does nothing: only Linux has a death signal.
func dieWithParent(*syscall.SysProcAttr) {}
