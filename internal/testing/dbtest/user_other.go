//go:build !linux

package dbtest

import "os/exec"

func handOver(string) error { return nil }

func confine(*exec.Cmd) {}
