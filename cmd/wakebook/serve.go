package main

import (
	stdcontext "context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/cmd/internal/web"
	"wakebook/commands/access"
	"wakebook/commands/workspace"
	"wakebook/projections/live"
)

// usualPort is tried first, since a browser keeps the token, and people their bookmarks, by port.
const usualPort = 9253

func serveVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "serve", Usage: "show the web page on this machine, and do the background work",
		Description: "A store has one server. If it is running already, this prints its link and ends.\n" +
			"The link has the token in it only on a terminal, with --json, or with --link.",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "port", Usage: "listen on port `N` of 127.0.0.1; 0 is any free one", DefaultText: strconv.Itoa(usualPort) + ", or any if that is taken"},
			switchFlag("link", "only print the running server's link"),
			switchFlag("renew-token", "only replace the token, which signs every browser out"),
			// For a host that shows the page inside its own, on this port. It is never told the token, and its end is ours.
			&cli.IntFlag{Name: "inside", Hidden: true},
		},
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		for _, flag := range []string{"port", "inside"} {
			if port := ctx.Int(flag); port < 0 || port > math.MaxUint16 {
				return c.usage("--%s takes a number from 0 to %d", flag, math.MaxUint16)
			}
		}
		if err := c.open(); err != nil {
			return err
		}
		if ctx.Bool("link") || ctx.Bool("renew-token") {
			return c.serveLink(ctx.Bool("renew-token"))
		}
		return c.serve(ctx)
	})
}

func (c *context) serveLink(renew bool) error {
	get := access.Token
	if renew {
		get = access.Renew
	}
	token, err := get(c.journal)
	if err != nil {
		return err
	}
	port, err := access.Port(c.journal)
	switch {
	case err != nil:
		return err
	case port != 0:
		return c.printLink(port, token)
	case !renew:
		return &failure{exitFailed, "NOT_FOUND", "no server is running", `"wakebook serve" starts one`}
	case c.json:
		c.print(map[string]any{"url": nil})
	default:
		c.out.Line(`The token is renewed. "wakebook serve" prints the new link.`)
	}
	return nil
}

func (c *context) printLink(port int, token string) error {
	if c.json {
		c.print(map[string]string{"url": web.Address(port, token)})
	} else if c.out.Line(ui.Bold.Of(web.Address(port, token))); token == "" {
		c.hint(`the token is left out of what may be a log; "wakebook serve --link" prints the whole link`)
	}
	return c.out.Flush()
}

func (c *context) serve(ctx *cli.Context) error {
	site, err := c.site()
	if err != nil {
		return err
	}
	token, err := access.Token(c.journal)
	if err != nil {
		return err
	}
	if ctx.IsSet("inside") || !c.json && !ui.IsTerminal(os.Stdout) {
		token = ""
	}
	if ctx.IsSet("inside") {
		if err := access.AllowFramer(c.journal, ctx.Int("inside")); err != nil {
			return err
		}
	}
	var listener *net.TCPListener
	port, release, err := access.Claim(c.journal, func() (int, error) {
		if listener, err = listenOnLoopback(ctx); err != nil {
			return 0, err
		}
		return listener.Addr().(*net.TCPAddr).Port, nil
	})
	switch {
	case err != nil:
		return err
	case release == nil && ctx.Int("port") != 0 && ctx.Int("port") != port:
		return refused(`"wakebook serve --link" prints its link`, "this store's server is already running, on port %d", port)
	case release == nil:
		defer c.hint("the server was already running")
		return c.printLink(port, token)
	}
	defer release()

	alive, stop := untilInterrupted(ctx)
	defer stop()
	if ctx.IsSet("inside") {
		go afterInput(stop)
	}
	site.Port = port
	if err := c.printLink(port, token); err != nil {
		return err
	}
	var jobs sync.WaitGroup
	jobs.Go(func() { c.runJobs(alive) })
	defer jobs.Wait()
	defer stop()
	return serveUntil(alive, listener, site.Handler())
}

// site describes the page of this store, apart from its port.
func (c *context) site() (*web.Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	site := &web.Server{Journal: c.journal, Binary: self, Version: version(), Detached: detached()}
	if c.config != "" {
		site.Config = workspace.Resolve(c.config)
	}
	state, err := live.Load(c.journal)
	if err != nil {
		state = live.New(nil) // the page says what is wrong with the store
	}
	root, err := c.locate(state)
	if err != nil && c.workspaceFlag != "" {
		return nil, err
	}
	if err == nil && !workspace.Broad(root) {
		site.Workspace = root
	}
	return site, nil
}

func listenOnLoopback(ctx *cli.Context) (*net.TCPListener, error) {
	on := func(port int) (*net.TCPListener, error) {
		return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	}
	if !ctx.IsSet("port") {
		if listener, err := on(usualPort); err == nil {
			return listener, nil
		}
	}
	listener, err := on(ctx.Int("port"))
	if err != nil {
		return nil, &failure{exitFailed, "FAILED", err.Error(), "--port 0 takes any free port"}
	}
	return listener, nil
}

// serveUntil answers requests until alive ends, and then gives those under way a moment.
// A verb that changes files is a process of its own, and finishes in any case.
func serveUntil(alive stdcontext.Context, listener net.Listener, handler http.Handler) error {
	const grace = 2 * time.Second
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve the page: %w", err)
	case <-alive.Done():
	}
	ending, cancel := stdcontext.WithTimeout(stdcontext.Background(), grace)
	defer cancel()
	if err := server.Shutdown(ending); !errors.Is(err, stdcontext.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
