package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// checkOutput refuses a file or folder that would replace one of the sources,
// or be read as a part of one in the next run. flag is the flag that names it.
func (j *job) checkOutput(flag, path string) error {
	if path == "" || path == standardStream {
		return nil
	}
	for _, source := range j.operands {
		if j.overlaps(source, path) {
			return fmt.Errorf("--%s %s would overwrite the source %s, or become a part of it; write somewhere else", flag, path, source)
		}
	}
	return nil
}

func (j *job) overlaps(source, output string) bool {
	switch {
	case isDatabase(source):
		return false
	case isStateFolder(source):
		return sameFile(manifestOf(source), output)
	case source == standardStream:
		stdin, ok := j.cmd.InOrStdin().(*os.File)
		if !ok {
			return false
		}
		info, err := stdin.Stat()
		return err == nil && isFile(info, output)
	}
	output = absolute(output)
	// A file stands for itself, even if its name looks like a glob.
	parts := []string{source}
	if _, err := os.Stat(source); err != nil {
		if matched, _ := filepath.Match(absolute(source), output); matched {
			return true
		}
		parts, _ = filepath.Glob(source) // opening the source reports a bad pattern
	}
	for _, part := range parts {
		if isWithin(output, part) {
			return true
		}
	}
	return false
}

// isWithin reports whether the absolute path is root, or lies under it.
func isWithin(path, root string) bool {
	info, err := os.Stat(root)
	for err == nil && !isFile(info, path) {
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
	return err == nil
}

func sameFile(a, b string) bool {
	info, err := os.Stat(a)
	return err == nil && isFile(info, b)
}

func isFile(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
