package location

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/keydiff/keydiff/internal/state"
)

// Address is where a source, a target or a hash list is, as the command takes it.
type Address struct {
	// Text is the whole address. It may hold a password.
	Text string
	// Scheme is in lower case, and empty for a path and for Stream.
	Scheme string
	// Path is the file, folder or glob on this machine, if the address has one.
	Path string
	// Table is what follows the # of an address with a scheme.
	Table string
}

// Stream is the address of standard input or output.
const Stream = "-"

// These schemes need no slashes.
const (
	execScheme   = "exec"
	sqliteScheme = "sqlite"
)

var (
	urlScheme = regexp.MustCompile(`^([\w+.:-]+)://`)
	// cleanedURL is one that has lost a slash to code that took it for a path.
	cleanedURL = regexp.MustCompile(`^\w\w+:/`)
)

// Parse takes an address apart. A driver's connection string or a malformed URL is
// an error, and never a file's name, unless there is such a file.
func Parse(text string) (Address, error) {
	a := Address{Text: text}
	scheme, rest, hasColon := strings.Cut(text, ":")
	switch url := urlScheme.FindStringSubmatch(text); {
	case text == "":
		return a, errors.New("an address is empty")
	case text == Stream:
	case hasColon && scheme == execScheme:
		a.Scheme = scheme
	case hasColon && scheme == sqliteScheme:
		a.Scheme = scheme
		a.Path, a.Table, _ = strings.Cut(strings.TrimPrefix(rest, "//"), "#")
		if _, err := os.Stat(a.Path); err != nil && len(secretsIn(a.Path)) > 0 {
			return Address{}, fmt.Errorf("%s: SQLite takes no password; write sqlite:FILE#table", a)
		}
	case url != nil:
		a.Scheme = strings.ToLower(url[1])
		_, a.Table, _ = strings.Cut(text, "#")
	default:
		a.Path = text
		if _, err := os.Stat(text); err != nil && (len(secretsIn(text)) > 0 || cleanedURL.MatchString(text)) {
			return Address{}, fmt.Errorf("%s is neither a file nor a URL; write a database as SCHEME://user@host/database#table", a)
		}
	}
	return a, nil
}

// String returns the address without its passwords. Any part of a command may be
// a secret, so it gives none of one.
func (a Address) String() string {
	if a.Scheme == execScheme {
		return execScheme + ":COMMAND"
	}
	return Redact(a.Text, a.Text)
}

// IsCommand reports whether the address is an exec: command.
func (a Address) IsCommand() bool { return a.Scheme == execScheme }

// IsHashList reports whether the address is a folder that holds a hash list.
func (a Address) IsHashList() bool { return a.Scheme == "" && a.Path != "" && state.Holds(a.Path) }
