package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestMessagesNameRealFlags reads every string in the product's source. Benchmarks
// and test support are left out, since they also run other programs.
func TestMessagesNameRealFlags(t *testing.T) {
	root := newRootCommand(&profiler{})
	exists := func(name string) bool {
		return name == "help" || slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Flag(name) != nil })
	}
	flag, seen := regexp.MustCompile(`(?:^|[^\w-])--([a-z][a-z-]*[a-z])`), 0
	err := filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{"bench", "testing", "testdata", ".git"}, entry.Name()) {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := os.ReadFile(path)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			for _, name := range flag.FindAllStringSubmatch(text, -1) {
				seen++
				if !exists(name[1]) {
					t.Errorf("%s names --%s, which no command has", path, name[1])
				}
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("%d flags were seen: %v", seen, err)
	}
}
