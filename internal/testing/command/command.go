// Package command builds the keydiff command for the tests that run it.
package command

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

const importPath = "github.com/keydiff/keydiff/cmd/keydiff"

// folder holds the executable while Main runs.
var folder string

// Main runs a package's tests, for its TestMain.
func Main(m *testing.M) {
	var err error
	folder, err = os.MkdirTemp("", "keydiff-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

// New returns a run of keydiff in a folder. The first call builds it.
func New(t testing.TB, dir string, arguments ...string) *exec.Cmd {
	t.Helper()
	path, err := built()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, arguments...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

var crash = regexp.MustCompile(`WARNING: DATA RACE|goroutine \d+ \[`)

// Fault returns what no run may print, whatever its exit code: a panic, which
// exits as an error does, a data race, or the password.
func Fault(output string) error {
	switch {
	case crash.MatchString(output):
		return fmt.Errorf("keydiff panicked or raced:\n%s", output)
	case strings.Contains(output, dbtest.Password):
		return fmt.Errorf("the password is in the output:\n%s", output)
	}
	return nil
}

// built runs within a test, since go test sees no file that TestMain opens.
var built = sync.OnceValues(func() (string, error) {
	flags, err := ownBuildFlags()
	if err != nil {
		return "", err
	}
	if err := openSources(flags); err != nil {
		return "", err
	}
	path := filepath.Join(folder, "keydiff.exe")
	_, err = goTool("build", append(flags, "-buildvcs=false", "-ldflags=-s", "-o", path))
	return path, err
})

// ownBuildFlags returns the flags that the test itself was built with.
func ownBuildFlags() ([]string, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil, errors.New("the test does not say how it was built")
	}
	var flags []string
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-race", "-tags", "-trimpath", "-gcflags":
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	return flags, nil
}

// openSources makes the command's sources inputs of the test: go test reuses a
// result only while the files that the test opened, and the files in the folders
// that it opened, stay the same.
func openSources(flags []string) error {
	const format = `{{if and .Module .Module.Main}}{{println .Module.GoMod}}{{println .Dir}}{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
	paths, err := goTool("list", append(flags, "-deps", "-f", format))
	if err != nil {
		return err
	}
	for _, path := range strings.FieldsFunc(paths, func(r rune) bool { return r == '\n' }) {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_ = file.Close() // nothing was written
	}
	return nil
}

func goTool(verb string, flags []string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", append(append([]string{verb}, flags...), importPath)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", verb, err, &stderr)
	}
	return string(output), nil
}
