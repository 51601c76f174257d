package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

// exitGrace is how long a server has to exit once its input is closed.
const exitGrace = 2 * time.Second

// serverProcess is the input of a running MCP server. Closing it ends the server.
type serverProcess struct {
	cmd     *child
	kill    context.CancelFunc
	stdin   io.WriteCloser
	stderr  output
	written atomic.Int64
	closed  sync.Once
}

func stdioTransport(server graph.MCP, dir string) (mcp.Transport, *serverProcess, error) {
	env, err := environment(server.Env, catalog.Expand)
	if err != nil {
		return nil, nil, err
	}
	argv := make([]string, len(server.Command))
	for i, word := range server.Command {
		if argv[i], err = catalog.Expand(word); err != nil {
			return nil, nil, err
		}
	}
	p := &serverProcess{stderr: output{limit: 2 << 10}}
	stdout, err := p.start(argv, env, dir)
	if err != nil {
		p.kill()
		return nil, nil, fmt.Errorf("cannot run %s: %w", server.Command[0], err)
	}
	return &mcp.IOTransport{Reader: messagesOf(stdout), Writer: p, MaxLineLength: maxFrame}, p, nil
}

func (p *serverProcess) start(argv, env []string, dir string) (stdout io.Reader, err error) {
	var ctx context.Context // the server outlives the call that first needs it
	ctx, p.kill = context.WithCancel(context.Background())
	if p.cmd, err = command(ctx, argv, env, dir); err != nil {
		return nil, err
	}
	p.cmd.Stderr = &p.stderr
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return stdout, start(p.cmd)
}

func (p *serverProcess) Write(b []byte) (int, error) {
	n, err := p.stdin.Write(b)
	p.written.Add(int64(n))
	return n, err
}

func (p *serverProcess) Close() error {
	p.closed.Do(func() {
		defer p.kill()
		defer time.AfterFunc(exitGrace, p.kill).Stop()
		_ = p.stdin.Close() // it may be closed already
		_ = p.cmd.Wait()    // explain reads the exit status
	})
	return nil
}

// explain ends a server that failed its handshake, and adds what it said.
func (p *serverProcess) explain(err error) error {
	_ = p.Close()
	err = fmt.Errorf("%w (%v)", err, p.cmd.ProcessState)
	if said := strings.TrimSpace(p.stderr.String()); said != "" {
		return fmt.Errorf("%w; it wrote: %s", err, strings.ToValidUTF8(said, "\uFFFD"))
	}
	return err
}

// messages is a server's output without the lines that it logs there, each of which would end the SDK's connection.
type messages struct {
	lines *bufio.Scanner
	rest  []byte
}

func messagesOf(stdout io.Reader) io.ReadCloser {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxFrame)
	return io.NopCloser(&messages{lines: lines})
}

func (m *messages) Read(b []byte) (int, error) {
	for len(m.rest) == 0 {
		if !m.lines.Scan() {
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		if line := bytes.TrimSpace(m.lines.Bytes()); bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			m.rest = append(slices.Clip(line), '\n')
		}
	}
	n := copy(b, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}
