package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func TestReadsWhatRealServersExport(t *testing.T) {
	const (
		cell    = "5c4e090a0d222c1a08c3a95c" // in hexadecimal
		want    = `1,2,3,4 / 1,"\\N\t\n\r\",\x1a\bé\\",NULL,"" / 2,b,c,d`
		mariaDB = "SELECT 1, CONVERT(X'" + cell + "' USING utf8mb4), NULL, '' UNION ALL SELECT 2, 'b', 'c', 'd' INTO OUTFILE '%s' CHARACTER SET utf8mb4"
		pg      = `COPY (SELECT 1, convert_from('\x` + cell + `', 'UTF8'), NULL, '' UNION ALL SELECT 2, 'b', 'c', 'd') TO '%s'`
	)
	for name, c := range map[string]struct {
		start      dbtest.Starter
		setup      string
		statements [][2]string
	}{
		"PostgreSQL": {dbtest.Postgres, "SET client_encoding = 'UTF8'", [][2]string{{"pgcopy", pg}, {"csv", pg + " CSV"}}},
		"MariaDB": {dbtest.MariaDB, "SET sql_mode = ''", [][2]string{
			{"mysql", mariaDB},
			{"mysql", mariaDB + ` FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n'`},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, err := dbtest.Start(t, c.start).NewDatabase(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			// The server may run as another user, who cannot enter t.TempDir.
			dir, err := os.MkdirTemp("", "keydiff-export-")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir)
			if err := os.Chmod(dir, 0o733); err != nil {
				t.Fatal(err)
			}
			for i, s := range c.statements {
				path := filepath.Join(dir, fmt.Sprint(i))
				if err := db.Exec(t.Context(), c.setup, fmt.Sprintf(s[1], path)); err != nil {
					t.Fatal(err)
				}
				check(t, path, ingest.Options{Format: s[0], NoHeader: true}, want)
			}
		})
	}
}
