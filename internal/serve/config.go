package serve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/decom-project/decom/api/access"
	"github.com/decom-project/decom/api/client"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/worker"
	"github.com/decom-project/decom/worker/webhook"
)

const (
	defaultRetentionDays = 90
	maxRetentionDays     = 3650
)

var (
	roleARN      = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(\d{12}):role/.+$`)
	unknownField = regexp.MustCompile(`field (.*) not found in type .*`)
)

// config is the server's file. It holds no secret, only the names of files that do.
type config struct {
	Tokens []struct {
		Name string `yaml:"name"`
		File string `yaml:"file"`
	} `yaml:"tokens"`
	OIDC         []access.Provider `yaml:"oidc"`
	Grants       []access.Grant    `yaml:"grants"`
	SecondPerson bool              `yaml:"secondPerson"`
	Accounts     map[string]struct {
		Role       string `yaml:"role"`
		ExternalID string `yaml:"externalId"`
	} `yaml:"accounts"`
	Managers map[string]struct {
		Kubeconfig string `yaml:"kubeconfig"`
		Context    string `yaml:"context"`
	} `yaml:"managers"`
	Webhooks []struct {
		Name       string `yaml:"name"`
		URL        string `yaml:"url"`
		SecretFile string `yaml:"secretFile"`
	} `yaml:"webhooks"`
	RetentionDays *int `yaml:"retentionDays"`

	dir string // where relative paths start
}

// loadConfig returns the defaults if path is empty.
func loadConfig(path string) (*config, error) {
	c := &config{dir: filepath.Dir(path)}
	if path == "" {
		return c, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(c); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %s", path, unknownField.ReplaceAllString(err.Error(), `unknown key "$1"`))
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s has more than one YAML document", path)
	}
	if days := c.RetentionDays; days != nil && (*days < 1 || *days > maxRetentionDays) {
		return nil, fmt.Errorf("%s: retentionDays is %d; it must be from 1 to %d", path, *days, maxRetentionDays)
	}
	for i, provider := range c.OIDC {
		c.OIDC[i].CAFile, c.OIDC[i].TokenFile = c.locate(provider.CAFile), c.locate(provider.TokenFile)
	}
	return c, nil
}

func (c *config) locate(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

func (c *config) tokens() (tokens []access.Token, err error) {
	for _, token := range c.Tokens {
		if token.Name == access.Admin {
			return nil, fmt.Errorf("the name %s is kept for DECOM_TOKEN and --token-file", access.Admin)
		}
		secret, err := client.ReadSecret(c.locate(token.File))
		if err != nil {
			return nil, fmt.Errorf("token %q: %w", token.Name, err)
		}
		tokens = append(tokens, access.Token{Name: token.Name, Secret: secret})
	}
	return tokens, nil
}

func (c *config) webhooks() (*webhook.Receivers, error) {
	receivers := &webhook.Receivers{}
	for _, hook := range c.Webhooks {
		secret, err := client.ReadSecret(c.locate(hook.SecretFile))
		if err == nil {
			err = receivers.Add(hook.Name, hook.URL, secret)
		}
		if err != nil {
			return nil, fmt.Errorf("webhook %q: %w", hook.Name, err)
		}
	}
	return receivers, nil
}

func (c *config) roles() (map[string]worker.Role, error) {
	roles := map[string]worker.Role{}
	for id, account := range c.Accounts {
		if parts := roleARN.FindStringSubmatch(account.Role); parts == nil || parts[1] != id {
			return nil, fmt.Errorf("account %q: its role must be the ARN of an IAM role in that account, not %q", id, account.Role)
		}
		roles[id] = worker.Role{ARN: account.Role, ExternalID: account.ExternalID}
	}
	return roles, nil
}

func (c *config) managers() (map[string]worker.Kubeconfig, error) {
	managers := map[string]worker.Kubeconfig{}
	for name, manager := range c.Managers {
		file := c.locate(manager.Kubeconfig)
		err := plan.CheckManagerName(name)
		if err == nil && file != "" {
			_, err = os.Stat(file)
		}
		if err != nil {
			return nil, fmt.Errorf("manager %.80q: %w", name, err)
		}
		managers[name] = worker.Kubeconfig{File: file, Context: manager.Context}
	}
	return managers, nil
}
