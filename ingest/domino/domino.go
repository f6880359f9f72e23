// Package domino reads an HCL Domino view, from a server or from saved
// ?ReadViewEntries XML, as a source of rows or as a hash list.
package domino

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
)

var (
	// ErrLogin means that a web page came in place of the view.
	ErrLogin = errors.New("got a web page, probably a login form, in place of the view's XML; check the user, the password and the view's name")
	// ErrShifted means that the view changed between two pages.
	ErrShifted = fmt.Errorf("the view shifted: %w", engine.ErrSourceChanged)
)

// Options says how to read a view.
type Options struct {
	// Key names the key columns. If it has "unid" or "@unid" and the view has no
	// such column, the documents' universal IDs become one.
	Key []string
	// Columns are columns that the view is known to have. The XML leaves out a
	// column that is empty in every entry, and these are then NULL.
	Columns []string
	// Partial accepts a view that lacks some of its entries.
	Partial bool
	// User and Password log in by HTTP basic authentication, unless the URL has
	// its own. They and Client are errors for a file.
	User, Password string
	// Client makes the requests. The default follows no redirect to another
	// server.
	Client *http.Client
	// TempDir holds the rows, in a private file. The default is os.TempDir.
	TempDir string
}

// IsView reports whether spec is an HTTP URL or the name of an XML file.
func IsView(spec string) bool {
	return IsURL(spec) || strings.EqualFold(filepath.Ext(spec), ".xml")
}

// IsURL reports whether spec is the address of a view on a server.
func IsURL(spec string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(spec), "://")
	return ok && (scheme == "http" || scheme == "https")
}

// Open reads the whole view at spec, a URL or a file, and returns a row for
// each document entry. Every column is text, and a cell with several values is
// a JSON array.
func Open(ctx context.Context, spec string, o Options) (engine.Source, error) {
	t, err := load(ctx, spec, o)
	if err != nil {
		return nil, err
	}
	if t.rows == 0 && len(o.Columns) == 0 {
		t.close()
		return nil, &engine.InputError{Place: t.name, Err: errNoDocuments}
	}
	t.choose(t.all(o))
	return columnar.NewReader(t, t.close), nil
}

var errNoDocuments = errors.New("the view shows no documents; if it has some, check that this user may read them")

func load(ctx context.Context, spec string, o Options) (*table, error) {
	name, read := spec, func(ctx context.Context, view *outline) error { return readFile(ctx, spec, view) }
	if !IsURL(spec) && (o.User != "" || o.Password != "" || o.Client != nil) {
		return nil, fmt.Errorf("%s is a file, so a user, a password and an HTTP client have no effect", spec)
	}
	if IsURL(spec) {
		s, err := newServer(spec, o)
		if err != nil {
			return nil, err
		}
		name, read = s.view.String(), s.read
	}
	t, err := newTable(name, o.TempDir)
	if err != nil {
		return nil, err
	}
	restricted := IsURL(spec) && strings.Contains(strings.ToLower(spec), "restricttocategory=")
	view := outline{document: t.add, partial: o.Partial, restricted: restricted}
	err = read(ctx, &view)
	if err == nil {
		err = errors.Join(view.finish(), t.buffer.Flush())
	}
	if err != nil {
		t.close()
		return nil, &engine.InputError{Place: name, Err: err}
	}
	return t, nil
}

func readFile(ctx context.Context, path string, view *outline) error {
	f, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer f.Close()
	return decode(f, view.page, func(e *entry) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return view.add(e)
	})
}
