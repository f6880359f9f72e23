package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/ingest/internal/deltalog"
)

// These table formats keep superseded files beside the current ones.
const (
	deltaTable   = "a Delta Lake table"
	hudiTable    = "a Hudi table"
	icebergTable = "an Iceberg table"
)

// lakeOfFile returns the table format of which a path with slashes is bookkeeping, if any,
// and the start of the path that is the table's folder.
func lakeOfFile(path string) (root, format string) {
	for folder, format := range map[string]string{deltalog.Folder: deltaTable, ".hoodie": hudiTable, "metadata": icebergTable} {
		if at := strings.Index("/"+path, "/"+folder+"/"); at >= 0 && (format != icebergTable || isIcebergMetadata(path)) {
			return path[:at], format
		}
	}
	return "", ""
}

func isIcebergMetadata(name string) bool { return strings.Contains(name, ".metadata.json") }

// lakeAt returns the format of the table whose folder is dir, if any.
func lakeAt(dir string) string {
	switch metadata, _ := os.ReadDir(filepath.Join(dir, "metadata")); {
	case isFolder(filepath.Join(dir, deltalog.Folder)):
		return deltaTable
	case isFolder(filepath.Join(dir, ".hoodie")):
		return hudiTable
	case slices.ContainsFunc(metadata, func(e os.DirEntry) bool { return isIcebergMetadata(e.Name()) }):
		return icebergTable
	}
	return ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkOutsideLakes refuses parts that lie anywhere under the folder of such a table.
func checkOutsideLakes(files []string) error {
	seen, clean := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		dir := filepath.Dir(file)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		dir, err := filepath.EvalSymlinks(dir)
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return err
		}
		for ; !clean[dir]; dir = filepath.Dir(dir) {
			clean[dir] = true
			switch format := lakeAt(dir); format {
			case deltaTable:
				return fmt.Errorf("its files are of %s, whose log says which of them count; name the table's own folder, %s", format, dir)
			case hudiTable, icebergTable:
				return fmt.Errorf("its files are of %s in %s, which keydiff does not read, and some may be superseded; export the table to Parquet", format, dir)
			}
		}
	}
	return nil
}
