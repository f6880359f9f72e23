// Package model has only tests. They draw scenarios from seeds, play them through
// the keydiff command, and check the whole target against a plain model after
// every run. docs/testing.md says how to run and extend them.
package model
