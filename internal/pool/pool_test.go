package pool_test

import (
	"context"
	"errors"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/pool"
)

func TestAFailureStopsTheOtherWorkers(t *testing.T) {
	for want, fail := range map[string]func() error{
		"an error": func() error { return errors.New("an error") },
		"a panic":  func() error { panic("a panic") },
	} {
		err := pool.Run(t.Context(), 3, func(ctx context.Context, worker int) error {
			if worker == 2 {
				return fail()
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNestedWorkVisitsEachItemOnceInItsStage(t *testing.T) {
	const outer, inner = 50, 7
	stages := make([]string, outer*inner)
	err := pool.Stage(t.Context(), "read", func(ctx context.Context) error {
		return pool.Share(ctx, 4, outer, func(int) func(int) error {
			return func(item int) error {
				return pool.Run(ctx, inner, func(ctx context.Context, worker int) error {
					stage, _ := pprof.Label(ctx, "stage")
					stages[item*inner+worker] += stage
					return nil
				})
			}
		})
	})
	if err != nil || !slices.Equal(stages, slices.Repeat([]string{"read"}, len(stages))) {
		t.Errorf("got %q, %v", stages, err)
	}
}
