package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

// contentPolicy keeps the browser from loading or sending anything elsewhere.
// Other loopback ports are allowed for the sake of a codec server.
const contentPolicy = "default-src 'self' 'unsafe-inline' data: blob:; " +
	"connect-src 'self' http://127.0.0.1:* http://localhost:*; frame-ancestors 'self'"

// serveUI serves Temporal's web UI. It mounts the UI's handlers itself, because
// the stock server exits the process on a taken port and answers to any host name.
func (s *Server) serveUI(l net.Listener, temporal *services, logger *slog.Logger) error {
	conn, err := grpc.NewClient(temporal.address,
		grpc.WithTransportCredentials(credentials.NewTLS(temporal.identity)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)))
	if err != nil {
		return err
	}
	s.onStop(conn.Close)
	errorLog := slog.NewLogLogger(logger.Handler(), slog.LevelWarn)
	routes, err := uiRoutes(conn)
	if err != nil {
		return fmt.Errorf("web UI: %w", err)
	}
	routes.Logger.SetOutput(errorLog.Writer())
	server := &http.Server{
		Handler:           localOnly(http.NewCrossOriginProtection().Handler(routes)),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          errorLog,
	}
	go func() {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("the web UI stopped", "error", err)
		}
	}()
	s.onStop(server.Close)
	s.ui = "http://" + l.Addr().String()
	return nil
}

func uiRoutes(conn *grpc.ClientConn) (*echo.Echo, error) {
	cfg, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{
		DefaultNamespace:     namespace,
		DisableNewsFetch:     true,
		BatchActionsDisabled: true, // they need the worker service
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}
	e := echo.New()
	e.Use(middleware.SecureWithConfig(middleware.SecureConfig{ContentTypeNosniff: "nosniff", ContentSecurityPolicy: contentPolicy}))
	v1 := e.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(cfg))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(cfg, nil, conn))
	route.SetRenderRoute(e, "")
	return e, route.SetUIRoutes(e, "", assets)
}

// localOnly refuses other host names, so that a web page cannot reach the UI by
// pointing its own name at this machine. Any port will do, as in an SSH tunnel.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "This UI answers only as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		// Another site may link to a page. It may not have /render show its own markup under this origin.
		site := r.Header.Get("Sec-Fetch-Site")
		if (site == "cross-site" || site == "same-site") && (strings.HasPrefix(r.URL.Path, "/render") || strings.HasPrefix(r.URL.Path, "/api/")) {
			http.Error(w, "Only this UI's own pages may ask for that.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
