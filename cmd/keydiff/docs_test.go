package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

const checkout = "../.."

var updateReference = flag.Bool("update-reference", false, "rewrite the flags in docs/reference.md")

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// pages returns the README and the docs, by their paths in the checkout.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{"README.md": readPage(t, "README.md")}
	paths, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	for _, path := range paths {
		path = "docs/" + filepath.Base(path)
		texts[path] = readPage(t, path)
	}
	return texts
}

// TestGuidesRun runs each command after a "$ " prompt, in order, beside a copy
// of examples/. The lines that follow are its output, up to one of "...".
func TestGuidesRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the guides are written for a Unix shell")
	}
	step := regexp.MustCompile("(?m)^\\$ (.*)\n((?:\n|[^$`\n].*\n)*)")
	for _, path := range []string{"README.md", "docs/nightly.md", "docs/diff.md"} {
		t.Run(path, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(checkout, "examples"))); err != nil {
				t.Fatal(err)
			}
			steps := step.FindAllStringSubmatch(readPage(t, path), -1)
			if len(steps) == 0 {
				t.Fatal("the page shows no command")
			}
			for _, s := range steps {
				sh := exec.CommandContext(t.Context(), "sh", "-c", s[1])
				var stderr strings.Builder
				sh.Dir, sh.Stderr = dir, &stderr
				got, _ := sh.Output()
				want, cut := strings.CutSuffix(s[2], "...\n")
				if code := sh.ProcessState.ExitCode(); code > exitDifferent || string(got) != want && (!cut || !strings.HasPrefix(string(got), want)) {
					t.Fatalf("%s: exit code %d\n%s%s\nwant:\n%s", s[1], code, got, &stderr, s[2])
				}
			}
		})
	}
}

// TestDocsNameRealFlags covers the commands that need a server or a user's files.
func TestDocsNameRealFlags(t *testing.T) {
	root := newRootCommand(&profiler{})
	texts := pages(t)
	for _, cmd := range root.Commands() {
		texts["the help of "+cmd.Name()] = cmd.Example
	}
	command := regexp.MustCompile("\\bkeydiff ([a-z]+) ((?:\\\\\n|[^`|\n])*)")
	quoted, long := regexp.MustCompile(`'[^']*'|"[^"]*"| # .*`), regexp.MustCompile(` --([a-z-]+)`)
	for path, text := range texts {
		for _, shown := range command.FindAllStringSubmatch(text, -1) {
			cmd, _, _ := root.Find(shown[1:2])
			if cmd == root {
				continue // prose
			}
			cmd.InitDefaultHelpFlag()
			for _, name := range long.FindAllStringSubmatch(" "+quoted.ReplaceAllString(shown[2], ""), -1) {
				if cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no flag --%s", path, cmd.Name(), name[1])
				}
			}
		}
	}
}

func TestReferenceListsEveryFlag(t *testing.T) {
	const path, heading = "docs/reference.md", "\n## Flags\n"
	prose, got, _ := strings.Cut(readPage(t, path), heading)
	want := flagTables()
	if *updateReference {
		if err := os.WriteFile(filepath.Join(checkout, path), []byte(prose+heading+want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is out of date; run go test ./cmd/keydiff -run Reference -update-reference\n%s", path, diff)
	}
}

// flagTables lists the flags of the main commands in Markdown, a table a group.
func flagTables() string {
	type entry struct{ title, flag, meaning string }
	var titles []string
	var entries []entry
	commands := map[entry][]string{}
	root := newRootCommand(&profiler{})
	for _, name := range []string{"sync", "snapshot", "diff", "status"} {
		cmd, _, _ := root.Find([]string{name})
		cmd.InheritedFlags() // merges them into Flags
		for _, group := range flagGroups(cmd) {
			if !slices.Contains(titles, group.title) {
				titles = append(titles, group.title)
			}
			group.flags.VisitAll(func(f *pflag.Flag) {
				value, usage := pflag.UnquoteUsage(f)
				e := entry{group.title, "`" + strings.TrimSpace("--"+f.Name+" "+value) + "`", strings.ToUpper(usage[:1]) + usage[1:]}
				if f.Shorthand != "" {
					e.flag = "`-" + f.Shorthand + "`, " + e.flag
				}
				if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
					e.meaning += " (default: `" + f.DefValue + "`)"
				}
				if commands[e] == nil {
					entries = append(entries, e)
				}
				commands[e] = append(commands[e], name)
			})
		}
	}
	var b strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&b, "\n### %s\n\n| Flag | Commands | Meaning |\n| --- | --- | --- |\n", title)
		for _, e := range entries {
			if e.title == title {
				fmt.Fprintf(&b, "| %s | %s | %s |\n", e.flag, strings.Join(commands[e], ", "), strings.ReplaceAll(e.meaning, "|", `\|`))
			}
		}
	}
	return b.String()
}
