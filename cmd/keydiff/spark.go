package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

func newSparkCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "spark STEP",
		Short:  "Do one step of a Spark job",
		Hidden: true,
		Long: `Do one step for the Python module keydiff_spark, which runs this on its driver
and in its tasks. Standard input is a line of JSON and then the step's Arrow
streams. Standard output is an Arrow stream, or empty.`,
		Example: "  keydiff spark hash < task > pieces.arrows",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			step := sparkStep{in: bufio.NewReader(cmd.InOrStdin()), out: cmd.OutOrStdout()}
			return step.run(cmd.Context(), args[0])
		},
	}
}

// sparkStep gives a step its inputs and takes its output.
type sparkStep struct {
	// File, if set, is the input that follows the streams of in.
	File    string
	Reading ingest.Options

	in     *bufio.Reader
	input  engine.Source
	out    io.Writer
	writer *ipc.Writer
}

func (s *sparkStep) run(ctx context.Context, name string) error {
	job, err := s.in.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(job, s)
	}
	if err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	defer s.release()
	if name == "describe" {
		err = s.describe(ctx)
	} else {
		err = engine.RunShardStep(ctx, name, job, func() (engine.Source, error) { return s.next(ctx) }, s.emit)
	}
	if err != nil || s.writer == nil {
		return err
	}
	return s.writer.Close()
}

// describe emits no rows of the first part of a dump, with all the parts' names
// as the schema's metadata.
func (s *sparkStep) describe(ctx context.Context) error {
	files, err := ingest.Files(s.File)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s names no file", s.File)
	}
	if s.input, err = ingest.Open(ctx, files[0], s.Reading); err != nil {
		return err
	}
	list, err := json.Marshal(files)
	if err != nil {
		return err
	}
	metadata := arrow.NewMetadata([]string{"files"}, []string{string(list)})
	return s.emit(array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(s.input.Schema().Fields(), &metadata)).NewRecordBatch())
}

func (s *sparkStep) next(ctx context.Context) (engine.Source, error) {
	for s.input != nil && s.input.Next() {
		s.input.RecordBatch() // a step may want only a stream's schema
	}
	s.release()
	var input engine.Source
	_, err := s.in.Peek(1)
	if errors.Is(err, io.EOF) && s.File != "" {
		input, err = ingest.Open(ctx, s.File, s.Reading)
	} else {
		input, err = ipc.NewReader(s.in)
	}
	if err != nil {
		return nil, err
	}
	s.input = input
	return input, nil
}

func (s *sparkStep) release() {
	if s.input != nil {
		s.input.Release()
		s.input = nil
	}
}

func (s *sparkStep) emit(batch arrow.RecordBatch) error {
	if s.writer == nil {
		s.writer = ipc.NewWriter(s.out, ipc.WithSchema(batch.Schema()))
	}
	return s.writer.Write(batch)
}
