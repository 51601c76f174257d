package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/client"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

func init() { register(groupLook, eventsCommand) }

func eventsCommand(a *app) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:               "events RUN",
		Short:             "List a run's events, masked",
		Long:              "List a run's events, one a line and always masked. --json gives each event's whole contents.",
		Args:              operands,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.events(args[0], follow) },
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep listing until the run ends")
	return cmd
}

func (a *app) events(run string, follow bool) error {
	r, _, err := a.readRun(run)
	if err != nil {
		return err
	}
	defer r.Close()
	n, p := newNarrator(), pageOf(a.stdout)
	each := func(e inspect.Event) error {
		if a.json {
			return a.printJSON(e)
		}
		text := clip(n.gist(e), 160)
		p.printf("%4d  %s  %-14s  %-*s  %s\n", e.Seq, p.paint(faint, e.Time.Local().Format(time.TimeOnly+".000")), escape.Line(e.Kind), n.width, escape.Line(e.Node), text)
		return nil
	}
	if follow {
		return client.Follow(a.ctx, r.Reader, inspect.Position{Run: run}, each)
	}
	_, err = inspect.Walk(a.ctx, r.Reader, inspect.Position{Run: run}, each)
	return err
}

// gist is tell for a listing, in which every event has a line.
func (n *narrator) gist(e inspect.Event) string {
	l, told := n.tell(e)
	switch {
	case len(e.Data) == 0:
		return "(erased)"
	case e.Kind == record.KindNodeStarted:
		return content[record.NodeStarted](e).Type
	case told:
		return l.text
	}
	switch e.Kind {
	case record.KindStarted:
		return "graph " + n.graph + ", started by " + n.started.StartedBy
	case record.KindModelCall:
		c := content[record.ModelCall](e)
		if len(c.Messages) > 0 {
			return c.Messages[len(c.Messages)-1].Text
		}
	case record.KindToolCheck, record.KindToolCall:
		c := content[record.ToolCall](e)
		return c.Tool + " " + jsonv.Text(c.Args)
	case record.KindToolChecked:
		if content[record.ToolChecked](e).Rule != nil {
			return "needs approval"
		}
		return "allowed by today's policy"
	case record.KindFuncCall:
		return content[record.FuncCall](e).Func
	case record.KindRequestOpened:
		return content[approval.Request](e).Subject
	case record.KindRequestClosed:
		return content[record.Closed](e).Outcome
	case record.KindNodeFinished:
		if next := content[record.NodeFinished](e).Next; next != "" {
			return "next: " + next
		}
		return ""
	case record.KindFinished, record.KindNodeFailed, record.KindStopped, attest.KindSeal:
		s := content[record.Stopped](e)
		if s.Error != "" {
			return s.Status + ": " + s.Error
		}
		return s.Status
	}
	return string(e.Data)
}
