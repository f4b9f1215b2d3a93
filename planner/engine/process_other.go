//go:build !linux

package engine

import "syscall"

// childAttributes keep the terminal's signals from the engine.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
