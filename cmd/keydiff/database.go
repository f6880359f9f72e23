package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/mysql"
	"github.com/keydiff/keydiff/ingest/oracle"
	"github.com/keydiff/keydiff/ingest/postgres"
	"github.com/keydiff/keydiff/ingest/sqlite"
	"github.com/keydiff/keydiff/ingest/sqlserver"
	mysqltarget "github.com/keydiff/keydiff/target/mysql"
	postgrestarget "github.com/keydiff/keydiff/target/postgres"
	sqlitetarget "github.com/keydiff/keydiff/target/sqlite"
)

// Every database has the same options and target, so any one's names will do.
type (
	queryOptions = sqlite.Options
	tableOptions = sqlitetarget.Options
	tableTarget  = sqlitetarget.Target
)

// databaseKind opens one kind of database. Some can only be read.
type databaseKind struct {
	source func(context.Context, string, queryOptions) (engine.Source, error)
	target func(string, tableOptions) (*tableTarget, error)
}

func databaseOf(spec string) databaseKind {
	if strings.HasPrefix(spec, "sqlite:") {
		return databaseKind{sqlite.Open, sqlitetarget.New}
	}
	switch scheme, _, isURL := strings.Cut(spec, "://"); {
	case !isURL:
	case scheme == "postgres", scheme == "postgresql":
		return databaseKind{postgres.Open, postgrestarget.New}
	case scheme == "mysql", scheme == "mariadb":
		return databaseKind{mysql.Open, mysqltarget.New}
	case scheme == "sqlserver":
		return databaseKind{source: sqlserver.Open}
	case scheme == "oracle":
		return databaseKind{source: oracle.Open}
	}
	return databaseKind{}
}

func isDatabase(spec string) bool { return databaseOf(spec).source != nil }

const renameUsage = "the table has a source's column under another name: `FROM=TO`"

// databaseFlags are the flags of sources and targets that are databases.
type databaseFlags struct {
	query queryOptions
	table tableOptions
}

func (d *databaseFlags) addSourceFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&d.query.Query, "query", "", "read the rows of `SQL` instead of a whole table")
	if cmd.Name() == "diff" { // which keeps no cutoff
		flags.StringToStringVar(&d.query.Rename, "rename", nil, renameUsage)
		return
	}
	flags.StringVar(&d.query.SinceColumn, "since-column", "", "read only the keys whose `COLUMN` has grown since the last run")
	flags.StringVar(&d.query.Overlap, "overlap", "",
		"with --since-column, start this `AMOUNT` before the cutoff, for late commits (default: 5m for times, 1000 for numbers)")
}

func (d *databaseFlags) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringToStringVar(&d.table.Rename, "rename", nil, renameUsage)
	flags.StringVar(&d.table.HashColumn, "hash-column", "", "keep each key's digest in the table's `COLUMN`, so that no --state is needed")
}

func (d *databaseFlags) openSource(ctx context.Context, spec string) (engine.Source, error) {
	return databaseOf(spec).source(ctx, spec, d.query)
}

func (d *databaseFlags) openTarget(spec string) (*tableTarget, error) {
	open := databaseOf(spec).target
	if open == nil {
		scheme, _, _ := strings.Cut(spec, ":")
		return nil, fmt.Errorf("--to: %s:// can be read but not written; deliver to it with --to exec:COMMAND", scheme)
	}
	return open(spec, d.table)
}
