package ingest

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/jsonscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
)

var errNoKeys = errors.New("it has no object with a key, so it has no columns; the export may have failed")

// jsonLines is a source that remembers what its survey found.
type jsonLines struct {
	namedSource
	keys []jsonscan.Key
}

// namedSource is what package text returns.
type namedSource interface {
	feed.Source
	feed.Namer
	feed.Sizer
}

func (s settings) jsonLines(ctx context.Context, in *input) (feed.Source, error) {
	if err := in.keep(s.TempDir); err != nil {
		return nil, err
	}
	src, err := in.rows(text.Input{NewParser: jsonscan.NewSurveyor})
	if err != nil {
		return nil, err
	}
	keys, err := jsonscan.Survey(ctx, src, s.Workers)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, errNoKeys
	}
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.Name
	}
	src, err = in.rows(text.Input{Schema: jsonSchema(keys), NewParser: func() text.Parser { return jsonscan.New(names) }})
	if err != nil {
		return nil, err
	}
	return jsonLines{src.(namedSource), keys}, nil
}

// jsonSchema gives a key a type if all its values have that type. Numbers are
// decimal even if whole, since tomorrow's may not be.
func jsonSchema(keys []jsonscan.Key) *arrow.Schema {
	fields := make([]arrow.Field, len(keys))
	for i, k := range keys {
		kind := value.Text
		switch k.Kinds &^ jsonscan.Null {
		case jsonscan.Number, jsonscan.NonFinite, jsonscan.Number | jsonscan.NonFinite:
			kind = value.Decimal
		case jsonscan.Bool:
			kind = value.Bool
		case jsonscan.Nested:
			kind = value.JSON
		}
		fields[i] = value.Field(k.Name, kind)
	}
	return arrow.NewSchema(fields, nil)
}
