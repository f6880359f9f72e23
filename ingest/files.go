package ingest

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files returns the files that Open reads for path, in order: the file itself,
// or the parts in a folder and its subfolders, or those that a glob matches.
// An exporter's manifest and names that start with a dot or an underscore are not
// parts, unless the glob asks for just those. For "-" it returns none.
func Files(path string) ([]string, error) {
	if path == "-" {
		return nil, nil
	}
	roots := []string{path}
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.IsDir():
		return roots, nil
	case err != nil && !strings.ContainsAny(path, "*?["):
		return nil, fault(path, err)
	case err != nil:
		roots, err = filepath.Glob(path)
		if err != nil {
			return nil, fault(path, err)
		}
		if !isMarker(filepath.Base(path)) {
			roots = slices.DeleteFunc(roots, func(p string) bool { return isMarker(filepath.Base(p)) })
		}
	}
	var files []string
	for _, root := range roots {
		files, err = appendParts(files, root)
		if err != nil {
			return nil, fault(path, err)
		}
	}
	if len(files) == 0 {
		return nil, fault(path, errors.New("no files are there"))
	}
	return files, nil
}

// isMarker knows the likes of _SUCCESS, .part-0.crc, manifests and Excel's lock files.
func isMarker(name string) bool {
	switch strings.ToLower(name) {
	case "manifest", "manifest.json", "manifest.checksum":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// appendParts follows links. The system ends a loop of them with an error.
func appendParts(files []string, path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return append(files, path), err
	}
	entries, err := os.ReadDir(path)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isMarker(e.Name()) })
	for i := 0; i < len(entries) && err == nil; i++ {
		files, err = appendParts(files, filepath.Join(path, entries[i].Name()))
	}
	return files, err
}

// partition is a folder named column=value, as Hive, Spark and DuckDB write
// them. A nil value is NULL.
type partition struct {
	column string
	value  []byte
}

// partitions returns those between root, a folder or glob, and one of its files.
func partitions(root, file string) (list []partition) {
	for strings.ContainsAny(root, "*?[") && !strings.HasPrefix(file, filepath.Clean(root)) {
		root = filepath.Dir(root)
	}
	below, _ := filepath.Rel(root, filepath.Dir(file))
	for folder := range strings.SplitSeq(below, string(filepath.Separator)) {
		column, text, ok := strings.Cut(folder, "=")
		if !ok || column == "" {
			continue
		}
		p := partition{column: unescaped(column), value: []byte(unescaped(text))}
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
