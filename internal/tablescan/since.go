package tablescan

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/names"
)

// Hinter is a Conn whose planner can be told how few rows a query has. Its
// statistics are at their worst for the newest values of a column.
type Hinter interface {
	AtMost(query, rows string) string
}

// since is the column by which a relation is read incrementally.
type since struct {
	*relation
	column database.Column
	scale  scale
}

func newSince(ctx context.Context, r *relation, o table.Options) (*since, error) {
	if o.SinceColumn == "" {
		if o.Overlap != "" {
			return nil, errors.New("--overlap needs --since-column")
		}
		return nil, nil
	}
	at, err := names.Find([]string{o.SinceColumn}, names.Of(r.schema))
	if err != nil {
		return nil, fmt.Errorf("--since-column: %w", err)
	}
	s := &since{relation: r, column: r.columns[at[0]]}
	s.scale, err = newScale(ctx, r, s.column, o.Overlap)
	return s, err
}

// querySubject names a query without showing it, as it may hold a secret.
func querySubject(query string) string {
	sum := sha256.Sum256([]byte(query))
	return fmt.Sprintf("query %x", sum[:8])
}

// Cutoff implements engine.IncrementalSource.
func (src *source) Cutoff(ctx context.Context) (*engine.Cutoff, error) {
	s := src.since
	if s == nil {
		return nil, nil
	}
	if s.conn == nil {
		return nil, s.fault(errors.New("it has been read already"))
	}
	id, err := s.conn.Identify(ctx)
	if err != nil {
		return nil, s.fault(err)
	}
	greatest, err := s.scale.greatest(ctx)
	if err != nil {
		return nil, s.fault(err)
	}
	return &engine.Cutoff{Subject: s.subject + " by " + s.column.Name, Instance: id.Instance, Value: greatest, Log: id.Log, Offset: id.Offset}, nil
}

// Narrow implements engine.IncrementalSource.
func (src *source) Narrow(ctx context.Context, key []string, cutoff string) error {
	s := src.since
	if s == nil || s.conn == nil {
		return errors.New("the source is not open for incremental reading")
	}
	touched, err := s.scale.touched(cutoff)
	if err != nil {
		return s.fault(err)
	}
	var equal, null []string
	for _, name := range key {
		name = s.conn.Quote(name)
		equal, null = append(equal, "t."+name+" = k."+name), append(null, name+" IS NULL")
	}
	anyNull := strings.Join(null, " OR ")
	counts, err := database.All(ctx, s.conn, fmt.Sprintf("SELECT count(*), count(CASE WHEN %s THEN 1 END) FROM %s s WHERE %s", anyNull, s.from, touched))
	if err != nil {
		return s.fault(err)
	}
	rows, nulls := counts[0][0], counts[0][1]
	keys := fmt.Sprintf("SELECT DISTINCT %s FROM %s s WHERE %s", database.List(key, s.conn.Quote), s.from, touched)
	if hinter, ok := s.conn.(Hinter); ok {
		keys = hinter.AtMost(keys, rows)
	}
	list := database.List(s.columns, func(c database.Column) string { return "t." + s.conn.Quote(c.Name) })
	s.query = fmt.Sprintf("SELECT %s FROM (%s) k JOIN %s t ON %s", list, keys, s.from, strings.Join(equal, " AND "))
	// A join that matches NULLs cannot use an index. Reading every key that has
	// a NULL part can, and reading more whole keys is harmless.
	if nulls != "0" {
		s.query += fmt.Sprintf(" UNION ALL SELECT %s FROM %s t WHERE %s", list, s.from, anyNull)
	}
	return nil
}
