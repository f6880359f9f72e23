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
	framing := jsonscan.Lines
	if s.fragment != "" || startsArray(head) {
		framing = jsonscan.Elements
	}
	keys, err := s.survey(ctx, in, head, framing)
	if err == nil && len(keys) == 0 {
		keys, err = s.keysOfNothing(framing)
	}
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

// narrow makes a range of the bytes the input, which has a file.
func (in *input) narrow(start, end int64) error {
	before := lineCounter{}
	_, err := io.Copy(&before, io.NewSectionReader(in.file, in.offset, start))
	in.line += before.lines
	in.window(in.offset+start, in.offset+end)
	return err
}

type lineCounter struct{ lines int64 }

func (c *lineCounter) Write(p []byte) (int, error) {
	c.lines += int64(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// survey returns the keys of the objects, and leaves in as a file that holds only those
// objects. Bytes that can be read only once are checked as they are copied, so that a fault
// or a limit ends the copy too.
func (s settings) survey(ctx context.Context, in *input, head []byte, framing jsonscan.Framing) (keys []jsonscan.Key, err error) {
	t := text.Input{NewParser: func() text.Parser { return jsonscan.NewSurveyor(framing) }}
	var start, end int64
	surveyed := in.file == nil && s.fragment == ""
	switch {
	case s.fragment != "":
		err = in.readThrough(s.TempDir, func(r io.Reader) (err error) {
			start, end, err = jsonscan.FindMember(r, head, s.fragment)
			return err
		})
	case surveyed:
		err = in.readThrough(s.TempDir, func(r io.Reader) (err error) {
			if framing == jsonscan.Elements {
				r = jsonscan.Unbracket(r)
			}
			t.Name, t.Line = in.name, in.line
			keys, err = jsonscan.Survey(ctx, text.Stream(t, r), s.Workers)
			return err
		})
	}
	if err == nil && framing == jsonscan.Elements {
		if s.fragment == "" {
			start, end, err = jsonscan.FindArray(io.NewSectionReader(in.file, in.offset, in.end-in.offset))
		}
		if err == nil {
			err = in.narrow(start, end)
		}
	}
	if err != nil || surveyed {
		return keys, err
	}
	src, err := in.rows(t)
	if err != nil {
		return nil, err
	}
	return jsonscan.Survey(ctx, src, s.Workers)
}

// keysOfNothing gives an empty array the key columns, since it is whole as it is.
func (s settings) keysOfNothing(framing jsonscan.Framing) (keys []jsonscan.Key, err error) {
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
