// Package all has every kind of address that the command knows. Importing it links
// every database driver.
package all

import (
	"github.com/keydiff/keydiff/ingest/mysql"
	"github.com/keydiff/keydiff/ingest/oracle"
	"github.com/keydiff/keydiff/ingest/postgres"
	"github.com/keydiff/keydiff/ingest/sqlite"
	"github.com/keydiff/keydiff/ingest/sqlserver"
	"github.com/keydiff/keydiff/location"
	mysqltarget "github.com/keydiff/keydiff/target/mysql"
	postgrestarget "github.com/keydiff/keydiff/target/postgres"
	sqlitetarget "github.com/keydiff/keydiff/target/sqlite"
)

// Kinds returns location.Builtin and the databases.
func Kinds() location.Kinds {
	return append(location.Builtin(),
		location.Database(postgres.Open, postgrestarget.New, "postgres", "postgresql"),
		location.Database(mysql.Open, mysqltarget.New, "mysql", "mariadb"),
		location.Database(sqlite.Open, sqlitetarget.New, "sqlite"),
		location.Database(sqlserver.Open, nil, "sqlserver"),
		location.Database(oracle.Open, nil, "oracle"),
	)
}
