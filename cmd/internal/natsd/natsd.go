// Package natsd runs real NATS servers on loopback, for the tests and the benchmark.
package natsd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Program is the server's name on PATH.
const Program = "nats-server"

// A Node is one server, which keeps its address and its data when it is started again.
type Node struct {
	Address string
	Dir     string // holds its configuration, log and data

	cmd   *exec.Cmd
	ended chan struct{}
}

var taken sync.Map

// freeAddress returns a port from below the range that the system hands out, so that it stays free while its node is down.
func freeAddress() (string, error) {
	var err error
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 15000+rand.N(15000))
		if _, used := taken.LoadOrStore(address, true); used {
			continue
		}
		var l net.Listener
		if l, err = net.Listen("tcp", address); err == nil {
			return address, l.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// Configure sets up n nodes with JetStream in dir, as a cluster if there are several. extra ends each one's configuration.
func Configure(dir string, n int, extra string) ([]*Node, error) {
	addresses, routes := make([]string, 2*n), make([]string, n)
	for i := range addresses {
		var err error
		if addresses[i], err = freeAddress(); err != nil {
			return nil, err
		}
		routes[i%n] = "nats://" + addresses[i]
	}
	nodes := make([]*Node, n)
	for i := range nodes {
		node := &Node{Address: addresses[i], Dir: filepath.Join(dir, fmt.Sprint("node", i))}
		config := fmt.Sprintf("server_name: node%d\nlisten: %q\njetstream { store_dir: %q }\n", i, node.Address, node.DataDir())
		if n > 1 {
			config += fmt.Sprintf("cluster { name: team, listen: %q, routes: [%s] }\n", addresses[n+i], strings.Join(routes, ", "))
		}
		if err := os.MkdirAll(node.Dir, 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(node.Dir, "nats.conf"), []byte(config+extra), 0o600); err != nil {
			return nil, err
		}
		nodes[i] = node
	}
	return nodes, nil
}

// URL returns where clients connect.
func (n *Node) URL() string { return "nats://" + n.Address }

// DataDir returns the folder of its streams.
func (n *Node) DataDir() string { return filepath.Join(n.Dir, "data") }

// Start returns once the node takes clients.
func (n *Node) Start() error {
	log := filepath.Join(n.Dir, "nats.log")
	out, err := os.Create(log)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd, ended := exec.Command(Program, "--config", "nats.conf"), make(chan struct{})
	cmd.Dir, cmd.Stdout, cmd.Stderr = n.Dir, out, out
	if err := cmd.Start(); err != nil {
		return err
	}
	n.cmd, n.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // it is ended by Kill
		close(ended)
	}()
	for deadline := time.After(time.Minute); ; {
		text, _ := os.ReadFile(log)
		if bytes.Contains(text, []byte("Server is ready")) {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
			n.Kill()
		}
		text, _ = os.ReadFile(log)
		return fmt.Errorf("%s did not start:\n%s", Program, text)
	}
}

// Kill ends the node without warning, if it is running.
func (n *Node) Kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill() // it may have ended by itself
		<-n.ended
		n.cmd = nil
	}
}
