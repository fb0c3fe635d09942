//go:build unix && !linux

package guard

import "syscall"

// adopt has nothing to do where init reaps every orphan.
func adopt(*syscall.SysProcAttr) {}
