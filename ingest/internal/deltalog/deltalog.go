// Package deltalog replays the log of a Delta Lake table, to learn its columns and which
// of its files count.
package deltalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/value"
)

// Folder is the name of the log's folder.
const Folder = "_delta_log"

// Table is the latest version of a table.
type Table struct {
	Columns []Column
	// Files are in the order of their paths.
	Files []File
}

// Column is a column of the table.
type Column struct {
	Name string
	Kind value.Kind
	// Partition is set if its values are in the log, and not in the files.
	Partition bool
}

// File is a Parquet file, with its values of the partition columns. An empty one is NULL.
type File struct {
	Path           string            `json:"path"`
	Values         map[string]string `json:"partitionValues"`
	DeletionVector *struct{}         `json:"deletionVector"`
}

// action is a line of a commit, or a row of a checkpoint.
type action struct {
	Add      *File     `json:"add"`
	Remove   *File     `json:"remove"`
	Metadata *metadata `json:"metaData"`
	Protocol *protocol `json:"protocol"`
}

type metadata struct {
	Schema        string            `json:"schemaString"`
	Partitions    []string          `json:"partitionColumns"`
	Configuration map[string]string `json:"configuration"`
}

type protocol struct {
	Version  int      `json:"minReaderVersion"`
	Features []string `json:"readerFeatures"`
}

// state is a table as the actions so far have left it.
type state struct {
	files    map[string]File
	metadata *metadata
	protocol *protocol
}

// apply takes the actions of one version. A file may be removed and added again, with a
// deletion vector, in either order.
func (s *state) apply(actions []action) error {
	for _, adding := range []bool{false, true} {
		for _, a := range actions {
			s.metadata, s.protocol = cmp.Or(a.Metadata, s.metadata), cmp.Or(a.Protocol, s.protocol)
			f := a.Remove
			if adding {
				f = a.Add
			}
			if f == nil {
				continue
			}
			path, err := url.PathUnescape(f.Path)
			if err != nil {
				return err
			}
			delete(s.files, path)
			if adding {
				s.files[path] = *f
			}
		}
	}
	return nil
}

// Read returns the table in dir, or refuses one that needs what keydiff lacks.
func Read(ctx context.Context, dir string) (Table, error) {
	s := state{files: map[string]File{}}
	if err := replay(ctx, filepath.Join(dir, Folder), s.apply); err != nil {
		return Table{}, fmt.Errorf("reading the Delta log: %w", err)
	}
	if s.metadata == nil || s.protocol == nil {
		return Table{}, errors.New("the Delta log does not describe the table")
	}
	if feature := s.unreadFeature(); feature != "" {
		return Table{}, fmt.Errorf("the Delta table uses %s, which keydiff does not read; export it to Parquet", feature)
	}
	columns, err := s.metadata.columns()
	t := Table{Columns: columns}
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		if !filepath.IsLocal(path) || strings.Contains(path, ":/") {
			return Table{}, errors.New("the Delta table has files outside its folder, as a shallow clone does; export it to Parquet")
		}
		t.Files = append(t.Files, File{Path: filepath.Join(dir, path), Values: s.files[path].Values})
	}
	return t, err
}

func (s *state) unreadFeature() string {
	const newestVersion = 3
	// These change nothing that is read here, unless the settings below are on.
	harmless := []string{"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "vacuumProtocolCheck", "variantType", "variantType-preview", "v2Checkpoint"}
	settings := s.metadata.Configuration
	vectors := strings.EqualFold(settings["delta.enableDeletionVectors"], "true")
	for _, f := range s.files {
		vectors = vectors || f.DeletionVector != nil
	}
	switch mapping := settings["delta.columnMapping.mode"]; {
	case vectors:
		return "deletion vectors"
	case mapping != "" && !strings.EqualFold(mapping, "none"):
		return "column mapping"
	case s.protocol.Version > newestVersion:
		return fmt.Sprint("reader version ", s.protocol.Version)
	}
	for _, feature := range s.protocol.Features {
		if !slices.Contains(harmless, feature) {
			return fmt.Sprintf("the feature %q", feature)
		}
	}
	return ""
}

var kinds = map[string]value.Kind{
	"string": value.Text, "long": value.Int, "integer": value.Int, "short": value.Int, "byte": value.Int,
	"float": value.Float, "double": value.Float, "decimal": value.Decimal, "boolean": value.Bool, "binary": value.Binary,
	"date": value.Date, "timestamp": value.TimestampTZ, "timestamp_ntz": value.Timestamp,
}

func (m *metadata) columns() (columns []Column, err error) {
	var schema struct {
		Fields []struct {
			Name string `json:"name"`
			Type any    `json:"type"`
		} `json:"fields"`
	}
	if err := json.Unmarshal([]byte(m.Schema), &schema); err != nil || len(schema.Fields) == 0 {
		return nil, errors.New("the Delta log has no schema that can be read")
	}
	for _, f := range schema.Fields {
		c := Column{Name: f.Name, Kind: value.JSON, Partition: slices.Contains(m.Partitions, f.Name)}
		if name, primitive := f.Type.(string); primitive {
			name, _, _ = strings.Cut(name, "(")
			c.Kind = kinds[name]
		}
		columns = append(columns, c)
	}
	return columns, nil
}
