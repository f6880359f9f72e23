package location

import (
	"os"
	"regexp"
	"strconv"
	"strings"
)

// secretForms each match a password between the texts that come before and after it.
var secretForms = []*regexp.Regexp{
	// scheme://user:secret@host, also with a slash too few.
	regexp.MustCompile(`(?s)\w\w:/{1,2}[^\s:/]*(:)(.+)(@)`),
	// user:secret@tcp(host)/database, user:secret@/database, and a URL without its scheme.
	regexp.MustCompile(`(?s)^[^\s:/]*(:)([^/\\].*)(@[\w.-]*(?:[(/]|:\d))`),
	// Oracle's user/secret@host:port and user/secret@//host.
	regexp.MustCompile(`^[^\s/]+(/)([^/]+)(@(?://|[\w.-]+:\d))`),
	// password=secret, among a URL's parameters or a connection string's.
	regexp.MustCompile(`(?i)((?:password|\bpwd) ?= ?)('(?:\\.|[^'\\])*'|"[^"]*"|\{[^}]*\}|[^=&;#\s][^&;#\s]*)()`),
}

// oracleLogin matches user/secret@host and user/secret@host/service. A path can look the
// same, so it is a login only if no folder has the user's name.
var oracleLogin = regexp.MustCompile(`^(\w[\w$#]*)/([^/]+)@[\w.-]+(?:/[\w.-]+)?(?:#.*)?$`)

// secret is a password, with the text that marks it as one.
type secret struct{ before, text, after string }

func secretsIn(address string) (found []secret) {
	if parts := oracleLogin.FindStringSubmatch(address); parts != nil {
		if _, err := os.Stat(parts[1]); err != nil {
			found = append(found, secret{"/", parts[2], "@"})
		}
	}
	address = strings.TrimPrefix(address, sqliteScheme+":") // which is no user's name
	for _, form := range secretForms {
		for _, parts := range form.FindAllStringSubmatch(address, -1) {
			found = append(found, secret{parts[1], parts[2], parts[3]})
		}
	}
	return found
}

// Redact hides the passwords of these addresses wherever a message quotes them, and
// leaves the rest of it whole. An address need not be well formed.
func Redact(message string, addresses ...string) string {
	for _, address := range addresses {
		for _, s := range secretsIn(address) {
			quoted := strconv.Quote(s.text)
			for _, spelling := range []string{s.text, quoted[1 : len(quoted)-1]} {
				message = strings.ReplaceAll(message, s.before+spelling+s.after, s.before+"***"+s.after)
			}
		}
	}
	return message
}

// redactedError has its cause's chain, and not its passwords.
type redactedError struct {
	error
	text string
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.error }

// redact takes the passwords of some addresses out of an error, if there is one.
func redact(err *error, addresses ...string) {
	if *err == nil {
		return
	}
	if text := Redact((*err).Error(), addresses...); text != (*err).Error() {
		*err = redactedError{*err, text}
	}
}
