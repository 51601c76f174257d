package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	sdkclient "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdklog "go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// dialTimeout is how long an outside server has to answer for the first time.
const dialTimeout = 5 * time.Second

// isOutside reports whether a Temporal address is configured, in a variable or a profile.
func isOutside() (bool, error) {
	server, err := loadServer()
	return server.HostPort != "", err
}

// loadServer reads Temporal's settings as the temporal CLI does.
func loadServer() (sdkclient.Options, error) {
	server, err := envconfig.LoadDefaultClientOptions()
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		// The parser's message may quote an API key.
		file := cmp.Or(os.Getenv("TEMPORAL_CONFIG_FILE"), envconfig.DefaultConfigFilePath())
		return server, exit.Usagef("%s:%d: this is not valid TOML; correct Temporal's configuration file", file, syntax.Position.Line)
	}
	if err != nil {
		return server, exit.Usagef("check the TEMPORAL_* variables and Temporal's configuration file: %w", err)
	}
	// envconfig takes any other word for unset, and would connect without TLS.
	if !slices.Contains([]string{"", "1", "0", "true", "false"}, strings.ToLower(os.Getenv("TEMPORAL_TLS"))) {
		return server, exit.Usagef("TEMPORAL_TLS must be true or false")
	}
	server.HostPort = strings.TrimSpace(server.HostPort)
	if a := server.HostPort; strings.HasPrefix(a, "http://") || strings.HasPrefix(a, "https://") {
		return server, exit.Usagef("TEMPORAL_ADDRESS is HOST:PORT, as in localhost:7233, not a URL; TEMPORAL_TLS=true turns TLS on")
	}
	server.Namespace = cmp.Or(server.Namespace, sdkclient.DefaultNamespace)
	return server, nil
}

// tuned reconnects within maxDelay of a server's return, where the SDK takes up to ten seconds.
func tuned(server sdkclient.Options, logger *slog.Logger, maxDelay time.Duration) sdkclient.Options {
	server.Logger = sdklog.NewStructuredLogger(quiet(logger))
	server.ConnectionOptions.DialOptions = append(server.ConnectionOptions.DialOptions, grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: maxDelay},
		MinConnectTimeout: 20 * time.Second,
	}))
	return server
}

// dial returns once an outside server has answered.
func dial(ctx context.Context, server sdkclient.Options, logger *slog.Logger) (sdkclient.Client, error) {
	limited, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	server.WorkerHeartbeatInterval = -1 // the SDK's report on its workers would double an idle one's calls
	c, err := sdkclient.DialContext(limited, tuned(server, logger, 2*time.Second))
	if err == nil {
		// Any other fault here may only mean that these credentials cannot ask.
		_, err = c.WorkflowService().DescribeNamespace(limited, &workflowservice.DescribeNamespaceRequest{Namespace: server.Namespace})
		if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); !missing {
			return c, nil
		}
		c.Close()
		return nil, exit.Usagef("the Temporal server at %s has no namespace %q: create it, or check TEMPORAL_NAMESPACE", server.HostPort, server.Namespace)
	}
	switch code := codeOf(err); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		return nil, exit.Usagef("the Temporal server at %s refused these credentials: check TEMPORAL_API_KEY or the client certificate, "+
			"and that it is not the embedded server of another OS user", server.HostPort)
	}
	return nil, fmt.Errorf("%w at %s (%w): check TEMPORAL_ADDRESS and the TLS settings, or unset the address to use the embedded server",
		runs.ErrUnreachable, server.HostPort, cmp.Or(errors.Unwrap(err), err))
}

// codeOf finds the gRPC code in an error that the SDK has wrapped.
func codeOf(err error) codes.Code {
	for ; err != nil; err = errors.Unwrap(err) {
		if code := serviceerror.ToStatus(err).Code(); code != codes.Unknown {
			return code
		}
	}
	return codes.Unknown
}
