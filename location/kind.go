// Package location opens any source, target or hash list by its address, and does
// the command's jobs on them: Sync, Snapshot, Diff and Status.
//
// One table of Kinds says what each address is. Builtin has those that need no
// database driver, and a program adds the databases that it uses, or takes them all
// from package location/all. No error from here holds an address's password.
package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
)

// Kind is one kind of address. It fills in the roles that it can play.
type Kind struct {
	// Name completes a message, as in "a database".
	Name string
	// Schemes are those of its addresses. The empty one is that of paths.
	Schemes []string
	// Claims, if set, says which of those addresses are its own.
	Claims func(Address, Options) bool

	OpenSource func(context.Context, Address, Options) (engine.Source, error)
	OpenTarget func(Address, Options) (Target, error)
	OpenList   func(Address, Options) (*List, error)
	// These name the flags that it uses in each role, of those that only some kinds do.
	SourceFlags, TargetFlags, ListFlags []string
}

// Kinds is a table in which the first kind that suits an address opens it.
type Kinds []Kind

// Target is an engine.Target that must be closed.
type Target interface {
	engine.Target
	io.Closer
}

// List is an open hash list.
type List struct {
	*engine.List
	// Through, if set, puts a target behind whatever keeps the list's digests. The
	// target is nil in a dry run that has none.
	Through func(engine.Target) engine.Target
}

// Sync is that of engine.List, for any kind of list.
func (l *List) Sync(ctx context.Context, src engine.Source, target engine.Target) (engine.Summary, error) {
	if l.Through != nil {
		target = l.Through(target)
	}
	return l.List.Sync(ctx, src, target)
}

// role is what an address is to a run, as a message names it.
type role string

const (
	asSource role = "a source"
	asTarget role = "--to"
	asList   role = "--state"
)

func (k Kind) plays(r role) bool {
	return map[role]bool{asSource: k.OpenSource != nil, asTarget: k.OpenTarget != nil, asList: k.OpenList != nil}[r]
}

func (k Kind) uses(r role, flag string) bool {
	flags := map[role][]string{asSource: k.SourceFlags, asTarget: k.TargetFlags, asList: k.ListFlags}[r]
	return k.plays(r) && slices.Contains(flags, flag)
}

// place is an address in its role.
type place struct {
	Address
	role role
	kind Kind
}

func (k Kinds) find(r role, text string, o Options) (place, error) {
	a, err := Parse(text)
	if err != nil {
		if r != asSource {
			err = fmt.Errorf("%s: %w", r, err)
		}
		return place{}, err
	}
	if a.Text == Stream && r == asTarget {
		return place{}, &engine.GuardError{
			Reason: "refusing --to -, since a pipe cannot confirm that the changes were loaded",
			Remedy: "use --to exec:COMMAND, or diff --out - to look at them",
		}
	}
	if a.Text == Stream && r == asList {
		return place{}, errors.New("--state: a pipe cannot hold a hash list; name a folder")
	}
	for _, kind := range k {
		if kind.plays(r) && slices.Contains(kind.Schemes, a.Scheme) && (kind.Claims == nil || kind.Claims(a, o)) {
			return place{a, r, kind}, nil
		}
	}
	scheme, known := schemeText(a.Scheme), strings.Join(k.schemes(r), ", ")
	switch r {
	case asSource:
		return place{}, fmt.Errorf("cannot read %s; a source is a path or starts with one of %s, and a remote dump can be piped to the source -", scheme, known)
	case asTarget:
		return place{}, fmt.Errorf("--to: cannot deliver to %s; a target is a path or starts with one of %s", scheme, known)
	}
	return place{}, fmt.Errorf("--state: %s cannot hold a hash list; name a folder, or let a table keep the digests with --hash-column", scheme)
}

func schemeText(scheme string) string {
	if scheme == execScheme || scheme == sqliteScheme {
		return scheme + ":"
	}
	return scheme + "://"
}

func (k Kinds) schemes(r role) (known []string) {
	for _, kind := range k {
		for _, scheme := range kind.Schemes {
			if kind.plays(r) && scheme != "" {
				known = append(known, schemeText(scheme))
			}
		}
	}
	return known
}

// OpenSource opens a source, or a hash list as a side of engine.Diff. Unlike a whole
// job, it and the other Open methods take what suits them of the options, so that
// one Options can serve several calls.
func (k Kinds) OpenSource(ctx context.Context, address string, o Options) (_ engine.Source, err error) {
	defer redact(&err, address)
	p, err := k.find(asSource, address, o)
	if err != nil {
		return nil, err
	}
	return p.kind.OpenSource(ctx, p.Address, o)
}

// OpenTarget opens a target. Nothing is touched before a run uses it.
func (k Kinds) OpenTarget(address string, o Options) (_ Target, err error) {
	defer redact(&err, address)
	p, err := k.find(asTarget, address, o)
	if err != nil {
		return nil, err
	}
	return p.kind.OpenTarget(p.Address, o)
}

// OpenList opens a hash list, or readies the place for one.
func (k Kinds) OpenList(address string, o Options) (_ *List, err error) {
	defer redact(&err, address)
	p, err := k.find(asList, address, o)
	if err != nil {
		return nil, err
	}
	return p.kind.OpenList(p.Address, o)
}
