package location

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/keydiff/keydiff/internal/dumppath"
	"github.com/keydiff/keydiff/internal/state"
	"github.com/keydiff/keydiff/target/file"
)

// output is a file or folder that a run writes.
type output struct{ flag, path string }

// checkOverlap refuses an output that would replace a source, the hash list, a
// database's file or another output, or be read as a part of a source in the next run.
func checkOverlap(places []place, o Options) error {
	outputs, err := outputsOf(places, o)
	if err != nil {
		return err
	}
	for i, out := range outputs {
		for _, p := range places {
			switch {
			case string(p.role) == out.flag || !p.touches(out.path, o):
			case p.role == asSource:
				return fmt.Errorf("%s %s would overwrite the source %s, or become a part of it; write somewhere else", out.flag, out.path, p.Address)
			case p.role == asList:
				return fmt.Errorf("%s %s would overwrite the hash list; write somewhere else", out.flag, out.path)
			case p.Scheme != "":
				return fmt.Errorf("%s %s would overwrite the database of --to; write somewhere else", out.flag, out.path)
			}
		}
		for _, other := range outputs[:i] {
			if other.flag != string(asList) && samePath(out.path, other.path) {
				return fmt.Errorf("%s needs a file of its own, and %s names %s too", out.flag, other.flag, out.path)
			}
		}
	}
	return nil
}

// CheckOutputs refuses any of Outputs and Rejects that is no path. A job does that
// too, so this is for a caller that prepares its files first.
func (o Options) CheckOutputs() error {
	_, err := outputsOf(nil, o)
	return err
}

func outputsOf(places []place, o Options) (outputs []output, err error) {
	for _, p := range places {
		if p.role != asSource && p.Scheme == "" {
			outputs = append(outputs, output{string(p.role), p.Path})
		}
	}
	files := map[string]string{"rejects": o.Rejects}
	maps.Copy(files, o.Outputs)
	for _, flag := range slices.Sorted(maps.Keys(files)) {
		if files[flag] == "" {
			continue
		}
		a, err := Parse(files[flag])
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		if a.Scheme != "" || a.Path == "" {
			return nil, fmt.Errorf("--%s takes a file, and not %s; sync --to delivers to other targets", flag, a)
		}
		outputs = append(outputs, output{"--" + flag, a.Path})
	}
	return outputs, nil
}

// touches reports whether writing a path would change what is at the place.
func (p place) touches(path string, o Options) bool {
	switch {
	case p.Text == Stream:
		stdin, isFile := cmp.Or[io.Reader](o.Files.Stdin, os.Stdin).(*os.File)
		if !isFile {
			return false
		}
		info, err := stdin.Stat()
		return err == nil && describes(info, path)
	case p.Path == "":
		return false
	case p.role == asList || p.IsHashList():
		return !file.IsFolder(path) && samePath(p.Path, path) || state.Owns(filepath.Base(path)) && samePath(p.Path, filepath.Dir(path)) || hasFile(p.Path, path)
	case p.role == asTarget || p.Scheme != "":
		return samePath(p.Path, path)
	}
	return joinsDump(p.Path, absolute(path))
}

// hasFile reports whether path is another name for a file of the list in dir.
func hasFile(dir, path string) bool {
	entries, _ := os.ReadDir(dir) // opening the list reports an error
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return state.Owns(e.Name()) && sameFile(filepath.Join(dir, e.Name()), path) })
}

// joinsDump reports whether an absolute path is, or would be, a part of a dump.
func joinsDump(source, output string) bool {
	// A file stands for itself, even if its name looks like a glob.
	source, _ = dumppath.Split(source)
	parts := []string{source}
	if _, err := os.Stat(source); err != nil {
		if dumppath.Match(absolute(source), output) {
			return true
		}
		parts, _ = dumppath.Glob(source) // opening the source reports a bad pattern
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
	for err == nil && !describes(info, path) {
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
	return err == nil
}

func sameFile(a, b string) bool {
	info, err := os.Stat(a)
	return err == nil && describes(info, b)
}

func describes(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// samePath also knows two names for a file that does not exist yet.
func samePath(a, b string) bool {
	a, b = absolute(a), absolute(b)
	return a == b || sameFile(a, b) || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}
