package embedded

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/temporal"

	"github.com/paraph-go/paraph/internal/edge/guard"
)

const loopback = "127.0.0.1"

// services are Temporal's frontend, history and matching services. Their ports
// take only connections that have their identity.
type services struct {
	address  string
	identity *tls.Config
	server   temporal.Server
	// stopping is done once beginStop is called.
	stopping  context.Context
	beginStop context.CancelFunc
}

type ports struct{ frontend, history, matching int }

func startServices(st *store, logger *slog.Logger) (*services, error) {
	// Temporal binds its own ports, so another process can take one between our
	// choosing it and that moment.
	for attempt := 1; ; attempt++ {
		p, err := choosePorts()
		if err != nil {
			return nil, err
		}
		s, err := startOn(st, p, logger)
		if _, fatal := errors.AsType[fatalError](err); !fatal || attempt == 3 {
			return s, err
		}
	}
}

func startOn(st *store, p ports, logger *slog.Logger) (_ *services, err error) {
	s := &services{address: address(p.frontend)}
	s.stopping, s.beginStop = context.WithCancel(context.Background())
	if s.identity, err = newIdentity(); err != nil {
		return nil, err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fatalError:
			err = r
		default:
			panic(r)
		}
	}()
	s.server, err = temporal.NewServer(
		temporal.WithConfig(serverConfig(st, p)),
		// The worker service takes a second to stop, and runs nothing that workflows need.
		temporal.ForServices([]string{
			string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService),
		}),
		// Static membership leaves nothing behind for a restart to wait out.
		temporal.WithStaticHosts(map[primitives.ServiceName]static.Hosts{
			primitives.FrontendService: static.SingleLocalHost(address(p.frontend)),
			primitives.HistoryService:  static.SingleLocalHost(address(p.history)),
			primitives.MatchingService: static.SingleLocalHost(address(p.matching)),
			primitives.WorkerService:   static.SingleLocalHost(address(0)), // required, never dialled
		}),
		temporal.WithTLSConfigFactory(&encryption.FixedTLSConfigProvider{
			InternodeServerConfig: s.identity, InternodeClientConfig: s.identity,
			FrontendServerConfig: s.identity, FrontendClientConfig: s.identity,
		}),
		temporal.WithDynamicConfigClient(newTuning()),
		temporal.WithLogger(&serverLog{to: logger, began: time.Now(), stopping: s.stopping}),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithChainedFrontendGrpcInterceptors(s.drain, guard.Announce),
	)
	if err != nil {
		return nil, err
	}
	if err := s.server.Start(); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *services) stop() error {
	s.beginStop()
	return s.server.Stop()
}

func serverConfig(st *store, p ports) *config.Config {
	service := func(port int) config.Service {
		return config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
	}
	return &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
		Persistence: config.Persistence{
			DefaultStore:     "main",
			VisibilityStore:  "visibility",
			NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{
				"main":       {SQL: st.main.config},
				"visibility": {SQL: st.visibility.config},
			},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address(p.frontend)},
			},
		},
		Services: map[string]config.Service{
			string(primitives.FrontendService): service(p.frontend),
			string(primitives.HistoryService):  service(p.history),
			string(primitives.MatchingService): service(p.matching),
		},
		PublicClient: config.PublicClient{HostPort: address(p.frontend)},
	}
}

// choosePorts holds each port until it has all three, so that they differ.
func choosePorts() (p ports, _ error) {
	for _, port := range []*int{&p.frontend, &p.history, &p.matching} {
		l, err := listen(0)
		if err != nil {
			return ports{}, err
		}
		defer func() { _ = l.Close() }()
		*port = l.Addr().(*net.TCPAddr).Port
	}
	return p, nil
}

func listen(port int) (net.Listener, error) {
	l, err := net.Listen("tcp", address(port))
	if err != nil {
		return nil, fmt.Errorf("cannot use port %d (choose another, or 0 for a free one): %w", port, err)
	}
	return l, nil
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
