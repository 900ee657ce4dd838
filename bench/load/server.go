package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/decom-project/decom/api/client"
)

// server is decom serve, with its embedded Temporal.
type server struct {
	*client.Client
	url, token string
	command    *exec.Cmd
	// log may be read once it has stopped.
	log strings.Builder
}

func startServer(ctx context.Context, decom string, c *clouds, accounts []account) (*server, error) {
	config, file := "accounts:\n", filepath.Join(c.sims[0].StateHome(), "decom.yaml")
	for _, a := range accounts {
		config += fmt.Sprintf("  %q: {role: %q}\n", a.id, roleIn(a.id))
	}
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return nil, err
	}
	s := &server{token: rand.Text(), command: exec.CommandContext(context.WithoutCancel(ctx), decom, "serve", "--listen", "127.0.0.1:0", "--config", file)}
	s.command.Env = append(c.sims[0].Env(), "AWS_ENDPOINT_URL="+c.URL, "DECOM_TOKEN="+s.token)
	s.command.Stderr = &s.log
	out, err := s.command.StdoutPipe()
	if err == nil {
		err = s.command.Start()
	}
	if err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w\n%s", s.command.Wait(), &s.log)
	}
	s.url = strings.TrimSpace(strings.TrimPrefix(line, "decom is serving on "))
	s.Client = client.New(s.url, func() (string, error) { return s.token, nil })
	return s, nil
}

// stop returns the processor time that the server used.
func (s *server) stop() time.Duration {
	if s.command.ProcessState == nil {
		_, _ = s.command.Process.Kill(), s.command.Wait() // It was killed, as Wait would say.
	}
	return s.command.ProcessState.UserTime() + s.command.ProcessState.SystemTime()
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory is the most that has been resident, in MiB. A child's rusage would start from this process's own size.
func (s *server) peakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprint("/proc/", s.command.Process.Pid, "/status"))
	found := peakLine.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(errors.New("cannot read the server's memory"), err)
	}
	kib, err := strconv.Atoi(string(found[1]))
	return kib >> 10, err
}

// rest returns a reply's body. Like most clients, Go's asks for it in gzip.
func (s *server) rest(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %.200s", method, path, response.Status, reply)
	}
	return reply, err
}

// history adds up all runs of a deletion, as Temporal's UI lists them.
func (s *server) history(ctx context.Context, id string) (runs, events, bytes int, err error) {
	body, err := s.rest(ctx, http.MethodGet, "/api/v1/namespaces/default/workflows?query="+url.QueryEscape("WorkflowId='"+id+"'"), "")
	if err != nil {
		return 0, 0, 0, err
	}
	var listed struct {
		Executions []struct {
			Events int `json:"historyLength,string"`
			Bytes  int `json:"historySizeBytes,string"`
		} `json:"executions"`
	}
	if json.Unmarshal(body, &listed) != nil || len(listed.Executions) == 0 {
		return 0, 0, 0, fmt.Errorf("cannot list the runs of %s: %.200s", id, body)
	}
	for _, run := range listed.Executions {
		events, bytes = events+run.Events, bytes+run.Bytes
	}
	return len(listed.Executions), events, bytes, nil
}
