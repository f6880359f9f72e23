package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/jsonscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

var errNoKeys = errors.New("it has no object with a key, so it has no columns; the export may have failed")

// jsonObjects is a source that remembers what its survey found. If any column has mixed
// kinds, its last is the one that feed.Objects describes.
type jsonObjects struct {
	namedSource
	keys []jsonscan.Key
}

// namedSource is what package text returns.
type namedSource interface {
	feed.Source
	feed.Namer
	feed.Sizer
}

// json reads JSON Lines, or an array of objects: the whole text, or the one that the
// fragment leads to.
func (s settings) json(ctx context.Context, in *input, head []byte) (feed.Source, error) {
	if err := in.keep(s.TempDir); err != nil {
		return nil, err
	}
	framing := jsonscan.Lines
	if s.fragment != "" || startsArray(head) {
		framing = jsonscan.Elements
		if err := in.narrowToArray(s.fragment); err != nil {
			return nil, err
		}
	}
	keys, err := s.survey(ctx, in, framing)
	if framing == jsonscan.Lines {
		err = s.withArrayAdvice(err, keys, in.name, head)
	}
	if err != nil {
		return nil, err
	}
	mixed := s.mixed
	if mixed == nil {
		mixed = jsonscan.Mixed(keys)
	}
	src, err := in.rows(text.Input{Schema: jsonSchema(keys, mixed), NewParser: func() text.Parser { return jsonscan.New(framing, keyNames(keys), mixed) }})
	if err != nil {
		return nil, err
	}
	return jsonObjects{src.(namedSource), keys}, nil
}

func startsArray(head []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) }

func (in *input) narrowToArray(path string) error {
	start, end, err := jsonscan.FindArray(io.NewSectionReader(in.file, in.offset, in.end-in.offset), path)
	if err != nil {
		return err
	}
	before := lineCounter{}
	_, err = io.Copy(&before, io.NewSectionReader(in.file, in.offset, start))
	in.line += before.lines
	in.window(in.offset+start, in.offset+end)
	return err
}

type lineCounter struct{ lines int64 }

func (c *lineCounter) Write(p []byte) (int, error) {
	c.lines += int64(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// survey returns the keys of the objects. An empty array is whole as it is, so it has the
// key columns and no rows.
func (s settings) survey(ctx context.Context, in *input, framing jsonscan.Framing) ([]jsonscan.Key, error) {
	src, err := in.rows(text.Input{NewParser: func() text.Parser { return jsonscan.NewSurveyor(framing) }})
	if err != nil {
		return nil, err
	}
	keys, err := jsonscan.Survey(ctx, src, s.Workers)
	if err != nil || len(keys) > 0 {
		return keys, err
	}
	if framing == jsonscan.Lines || len(s.Key) == 0 {
		return nil, errNoKeys
	}
	for _, name := range s.Key {
		keys = append(keys, jsonscan.Key{Name: name, Kinds: jsonscan.Null})
	}
	return keys, nil
}

// withArrayAdvice takes the result of a survey of lines. If it looks like one document
// with the rows somewhere inside, the error says how to name them.
func (s settings) withArrayAdvice(err error, keys []jsonscan.Key, name string, head []byte) error {
	if err == nil && len(names.Unmatched(s.Key, keyNames(keys))) == 0 {
		return nil
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte{'\n'})
	switch path := jsonscan.LikelyPath(head, s.Key); {
	case path == "":
	case err == nil:
		return fmt.Errorf("the key is in the objects of an array; name it, as in %s#%s", name, path)
	case !json.Valid(first):
		return fmt.Errorf("%w; to read the array inside it, name %s#%s", err, name, path)
	}
	return err
}

func keyNames(keys []jsonscan.Key) []string {
	list := make([]string, len(keys))
	for i, k := range keys {
		list[i] = k.Name
	}
	return list
}

// jsonSchema gives a key a type if all its values have that type. Numbers are
// decimal even if whole, since tomorrow's may not be.
func jsonSchema(keys []jsonscan.Key, mixed []string) *arrow.Schema {
	fields := make([]arrow.Field, len(keys))
	for i, k := range keys {
		fields[i] = value.Field(k.Name, k.Kinds.Kind())
		switch {
		case k.Kinds == jsonscan.Null:
			fields[i] = value.Blank.Mark(fields[i])
		case slices.Contains(mixed, k.Name):
			fields[i] = value.Mixed.Mark(fields[i])
		}
	}
	if mixed != nil {
		fields = append(fields, value.Mark(value.Field("\x00kinds", value.Text), feed.KindsKey, ""))
	}
	return arrow.NewSchema(fields, nil)
}

// jsonUnion returns all the keys of parts, or nil unless all are JSON.
// A key that is always null in a part is often missing from it.
func jsonUnion(parts []*part) (keys []jsonscan.Key) {
	for _, p := range parts {
		if p.keys == nil {
			return nil
		}
		keys = append(keys, p.keys...)
		for _, f := range p.partitions {
			keys = append(keys, jsonscan.Key{Name: f.column.Name, Kinds: jsonscan.String})
		}
	}
	return jsonscan.Union(keys)
}
