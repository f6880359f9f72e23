package location

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/domino"
	"github.com/keydiff/keydiff/target/exec"
	"github.com/keydiff/keydiff/target/file"
)

// Options has the flags of the command. An option that the run has no use for, such
// as a Query where no source is a database, is an error.
type Options struct {
	// Engine is for the comparison and the hash list. Sources and targets take their
	// key, workers, temporary folder, hash column and the like from it too.
	Engine engine.Options
	// Files is for dumps, and View for Domino views.
	Files ingest.Options
	View  domino.Options
	// Query is read from each database source that names no table. SinceColumn and
	// Overlap make a database source incremental.
	Query, SinceColumn, Overlap string
	// LockTimeout and OnWait are for databases, as sources and as targets.
	LockTimeout time.Duration
	OnWait      func(string)
	// Changes is for a changes file or a folder of them, and Command for exec:.
	Changes file.Options
	Command exec.Options
	// Rejects is a file for every key that a table rejects, with its cause.
	Rejects string
	// Outputs has any other files that the caller will write, by the flags that name
	// them, so that none overwrites a part of the run.
	Outputs map[string]string

	// sourceRename is Engine.Rename in a diff.
	sourceRename map[string]string
}

// limitedOption is one that only some kinds of address have a use for.
type limitedOption struct {
	flag  string
	given bool
	roles []role
}

func (o Options) limited() []limitedOption {
	e := o.Engine
	sources, targets, both := []role{asSource}, []role{asTarget}, []role{asSource, asTarget}
	options := []limitedOption{
		{"format", o.Files.Format != "", sources},
		{"delimiter", o.Files.Delimiter != "", sources},
		{"no-header", o.Files.NoHeader, sources},
		{"encoding", o.Files.Encoding != "", sources},
		{"sheet", o.Files.Sheet != "", sources},
		{"quote", o.Files.Quote != "", sources},
		{"escape", o.Files.Escape != "", sources},
		{"skip", o.Files.Skip != 0, sources},
		{"skip-footer", o.Files.SkipFooter != 0, sources},
		{"query", o.Query != "", sources},
		{"since-column", o.SinceColumn != "", sources},
		{"rename", len(o.sourceRename) > 0, sources},
		{"lock-timeout", o.LockTimeout != 0, both},
		{"keys-only", o.Changes.KeysOnly, targets},
		{"out-format", o.Changes.Format != "", targets},
		{"overwrite", o.Changes.Overwrite, targets},
		{"exec-timeout", o.Command.Timeout != 0, targets},
		{"rename", len(e.Rename) > 0, targets},
		{"unverified", len(e.Unverified) > 0, targets},
		{"rejects", o.Rejects != "", targets},
		{"rebuild", e.Rebuild, targets},
		{"hash-column", e.HashColumn != "", []role{asTarget, asList}},
	}
	for _, guard := range []engine.Guard{engine.GuardCascade, engine.GuardRowSecurity} {
		options = append(options, limitedOption{"allow " + string(guard), slices.Contains(e.Allow, guard), both})
	}
	return options
}

// checkUsed refuses an option that none of a run's places would use.
func (k Kinds) checkUsed(o Options, places []place) error {
	for _, option := range o.limited() {
		uses := func(p place) bool { return slices.Contains(option.roles, p.role) && p.kind.uses(p.role, option.flag) }
		if option.given && !slices.ContainsFunc(places, uses) {
			return fmt.Errorf("--%s has no effect%s", option.flag, k.needs(option))
		}
	}
	takesQuery := func(p place) bool { return p.role == asSource && p.kind.uses(asSource, "query") && p.Table == "" }
	switch {
	case o.Query != "" && !slices.ContainsFunc(places, takesQuery):
		return errors.New("--query has no effect on a source that names a table; leave out the # and the table of the one that it is for")
	case o.Overlap != "" && o.SinceColumn == "":
		return errors.New("--overlap has no effect without --since-column")
	case o.Engine.FullEvery != 0 && o.SinceColumn == "":
		return errors.New("--full-every has no effect without --since-column")
	case o.LockTimeout < 0 || o.Command.Timeout < 0:
		return errors.New("a timeout cannot be negative")
	}
	return nil
}

// needs ends a sentence with the kinds that would use an option.
func (k Kinds) needs(option limitedOption) string {
	var cases []string
	for _, r := range option.roles {
		var users []string
		for _, kind := range k {
			if kind.uses(r, option.flag) && !slices.Contains(users, kind.Name) {
				users = append(users, kind.Name)
			}
		}
		if len(users) > 0 {
			cases = append(cases, string(r)+" is "+strings.Join(users, " or "))
		}
	}
	if len(cases) == 0 {
		return ""
	}
	return " unless " + strings.Join(cases, ", or ")
}
