package ingest

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/dumppath"
	"github.com/keydiff/keydiff/internal/value"
)

// temporary is the folder in which Spark and Hadoop write a job's parts.
const temporary = "_temporary"

// Files returns the files that make up the dump at path, in order: the file itself,
// or the parts in a folder and its subfolders, or those that a glob matches.
// An exporter's manifest and names that start with a dot or an underscore are not
// parts, unless the glob asks for just those. For "-" it returns none. A table that
// has a log, such as Delta Lake's, is more than its files, and so is an error.
func Files(path string) ([]string, error) {
	if path == "-" {
		return nil, nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	found, err := listParts(path)
	return found.files, err
}

// Unfinished returns the folder in which a job is still writing more of the parts at path,
// if there is one.
func Unfinished(path string) string {
	found, _ := listParts(path) // Files and Open report an error
	return found.temporary
}

// listing is the parts of a folder or glob, and any folder in which a job is writing more.
type listing struct {
	files     []string
	temporary string
}

func listParts(path string) (found listing, err error) {
	roots := []string{path}
	if _, err = os.Stat(path); err != nil && dumppath.IsGlob(path) {
		roots, err = found.glob(path)
	}
	for i := 0; i < len(roots) && err == nil; i++ {
		err = found.add(roots[i])
	}
	slices.SortFunc(found.files, func(a, b string) int {
		return slices.Compare(strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator)))
	})
	found.files = slices.Compact(found.files) // ** matches a folder and its files too
	switch {
	case err != nil:
	case len(found.files) == 0 && found.temporary != "":
		err = &engine.GuardError{Reason: "the job that writes the dump has not finished, and all its parts are in " + found.temporary, Remedy: "run again when it has"}
	case len(found.files) == 0:
		err = errors.New("no files are there")
	default:
		err = checkOutsideLakes(found.files)
	}
	if err != nil {
		return listing{}, fault(path, err)
	}
	return found, nil
}

// glob returns what a pattern matches, without the markers that only its wildcards do.
func (l *listing) glob(pattern string) (kept []string, err error) {
	matches, err := dumppath.Glob(pattern)
	asked := strings.Split(filepath.Clean(pattern), string(filepath.Separator))
	unasked := func(name string) bool {
		return isMarker(name) && !slices.ContainsFunc(asked, func(part string) bool { return isMarker(part) && dumppath.Match(part, name) })
	}
	base, seen := globBase(pattern), map[string]bool{}
	for _, match := range append(matches, filepath.Join(base, temporary)) {
		for dir := filepath.Dir(match); !seen[dir] && len(dir) >= len(base); dir = filepath.Dir(dir) {
			seen[dir] = true
			if folder := filepath.Join(dir, temporary); l.temporary == "" && isFolder(folder) {
				l.temporary = folder
			}
		}
	}
	return slices.DeleteFunc(matches, func(match string) bool {
		return slices.ContainsFunc(strings.Split(match, string(filepath.Separator)), unasked)
	}), err
}

// globBase returns the folder in which a pattern's wildcards start.
func globBase(pattern string) string {
	for dumppath.IsGlob(pattern) {
		pattern = filepath.Dir(pattern)
	}
	return pattern
}

// isMarker knows the likes of _SUCCESS, .part-0.crc, manifests and Excel's lock files.
func isMarker(name string) bool {
	switch strings.ToLower(name) {
	case "manifest", "manifest.json", "manifest.checksum":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// add follows links. The system ends a loop of them with an error.
func (l *listing) add(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		l.files = append(l.files, path)
		return err
	}
	entries, err := os.ReadDir(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		switch name := entries[i].Name(); {
		case name == temporary && entries[i].IsDir():
			l.temporary = filepath.Join(path, name)
		case !isMarker(name):
			err = l.add(filepath.Join(path, name))
		}
	}
	return err
}

// partition is a folder named column=value, as Hive, Spark and DuckDB write
// them. A nil value is NULL.
type partition struct {
	column arrow.Field
	value  []byte
}

// partitions returns those between root, a folder or glob, and one of its files.
func partitions(root, file string) (list []partition) {
	for dumppath.IsGlob(root) && !strings.HasPrefix(file, filepath.Clean(root)) {
		root = filepath.Dir(root)
	}
	below, _ := filepath.Rel(root, filepath.Dir(file))
	for folder := range strings.SplitSeq(below, string(filepath.Separator)) {
		column, text, ok := strings.Cut(folder, "=")
		if !ok || column == "" {
			continue
		}
		p := partition{column: value.Field(unescaped(column), value.Text), value: []byte(unescaped(text))}
		if text == "__HIVE_DEFAULT_PARTITION__" || text == "NULL" {
			p.value = nil
		}
		list = append(list, p)
	}
	return list
}

func unescaped(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}
