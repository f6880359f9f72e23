package engine

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
)

// Source returns the list as a side for Diff. It has keys and digests, and no
// rows that anything else could read.
func (l *List) Source() Source { return listSource{l} }

type listSource struct{ *List }

// Schema has the compared columns.
func (s listSource) Schema() *arrow.Schema {
	var fields []arrow.Field
	if list, err := s.existing(); err == nil {
		defer list.close()
		for _, name := range list.settings.Names() {
			fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (s listSource) Name() string                 { return s.dir }
func (listSource) Retain()                        {}
func (listSource) Release()                       {}
func (listSource) Next() bool                     { return false }
func (listSource) RecordBatch() arrow.RecordBatch { return nil }
func (listSource) Record() arrow.RecordBatch      { return nil }
func (listSource) Err() error                     { return errors.New("a hash list has no rows to read") }
