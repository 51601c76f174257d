package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// An identity is a self-signed certificate and its key, also as files.
type identity struct {
	certFile, keyFile string
	pair              tls.Certificate
}

func newIdentity(t *testing.T) identity {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	e2etest.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	e2etest.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	e2etest.Must(t, err)
	folder := e2etest.NewHome(t)
	id := identity{
		certFile: folder.Write(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
		keyFile:  folder.Write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
	id.pair, err = tls.LoadX509KeyPair(id.certFile, id.keyFile)
	e2etest.Must(t, err)
	return id
}

// guard puts mutual TLS and an API key in front of the server, which has neither in the CLI's build.
func guard(t *testing.T, address string, server, client identity, apiKey string) string {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	service, err := proxy.NewWorkflowServiceProxyServer(proxy.WorkflowServiceProxyOptions{Client: workflowservice.NewWorkflowServiceClient(conn)})
	e2etest.Must(t, err)
	clients := x509.NewCertPool()
	clients.AddCert(client.pair.Leaf)
	front := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{server.pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients})),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "authorization"), []string{"Bearer " + apiKey}) {
				return nil, status.Error(codes.Unauthenticated, "wrong API key")
			}
			return next(ctx, request)
		}))
	workflowservice.RegisterWorkflowServiceServer(front, service)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	e2etest.Must(t, err)
	go func() { _ = front.Serve(l) }()
	t.Cleanup(front.Stop)
	return l.Addr().String()
}

func TestTLSAndAPIKeyReachTheServer(t *testing.T) {
	e2etest.Need(t, "temporal")
	server, client, apiKey := newIdentity(t), newIdentity(t), rand.Text()
	address, shop := guard(t, sharedServer(t).address, server, client, apiKey), e2etest.NewTools(t)

	// The worker is configured by variables, and the laptop by a profile.
	machine := withPayment(t, e2etest.NewHome(t, "PARAPH_TASK_QUEUE=tls",
		"TEMPORAL_ADDRESS="+address, "TEMPORAL_NAMESPACE="+namespace, "TEMPORAL_API_KEY="+apiKey, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+server.certFile,
		"PARAPH_APPROVERS=none",
		"TEMPORAL_TLS_CLIENT_CERT_PATH="+client.certFile, "TEMPORAL_TLS_CLIENT_KEY_PATH="+client.keyFile), shop)
	w := machine.Worker(t, "graphs", "--log-level", "debug")
	laptop := e2etest.NewHome(t, "PARAPH_TASK_QUEUE=tls", "TEMPORAL_PROFILE=work")
	laptop.Setenv("TEMPORAL_CONFIG_FILE", laptop.Write(t, "temporal.toml", fmt.Sprintf(`
[profile.work]
address = %q
namespace = %q
api_key = %q
tls = {server_ca_cert_path = %q, client_cert_path = %q, client_key_path = %q}
`, address, namespace, apiKey, server.certFile, client.certFile, client.keyFile)))

	laptop.Starter(t, "approve", toGate(t, laptop, "over-tls"), "--as", "alice").Want(t, 0)
	completes(t, laptop, "over-tls")
	shop.Want(t, "/pay", 1)

	wrongKey := rand.Text()
	said := laptop.With("TEMPORAL_API_KEY="+wrongKey).Starter(t, "runs").Want(t, 2, "TEMPORAL_API_KEY").Output() +
		laptop.With("TEMPORAL_TLS_SERVER_CA_CERT_PATH="+client.certFile).Starter(t, "runs").Want(t, 1, "certificate").Output() +
		w.Stop(t).Want(t, 0).Output()
	if strings.Contains(said, apiKey) || strings.Contains(said, wrongKey) {
		t.Errorf("an API key was repeated:\n%s", said)
	}
}

func TestBadTemporalSettings(t *testing.T) {
	h, address, apiKey := e2etest.NewHome(t), deafAddress(t), "k"+rand.Text()
	broken := h.Write(t, "temporal.toml", "[profile.default]\napi_key = "+apiKey+"\n")
	for want, env := range map[string][]string{
		"HOST:PORT":       {"TEMPORAL_ADDRESS=http://" + address},
		"TEMPORAL_TLS":    {"TEMPORAL_ADDRESS=" + address, "TEMPORAL_TLS=yes"},
		"missing.pem":     {"TEMPORAL_ADDRESS=" + address, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=missing.pem"},
		"profile nowhere": {"TEMPORAL_PROFILE=nowhere"},
		"temporal.toml:2": {"TEMPORAL_CONFIG_FILE=" + broken},
	} {
		if r := h.With(env...).Starter(t, "runs").Want(t, 2, want); strings.Contains(r.Output(), apiKey[:4]) {
			t.Errorf("the API key was repeated: %v", r)
		}
	}
}
