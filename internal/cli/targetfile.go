package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	maxFileBytes = 1 << 20
	targetSample = "eks: {name: shop, region: us-west-2}"
)

// readTargetFile reads a file of targets, or standard input for "-".
func (a *app) readTargetFile(path string) ([]*pb.Target, error) {
	file := a.stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	targets, err := parseTargets(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return targets, nil
}

// parseTargets reads YAML documents, each a target, an eksctl ClusterConfig, or a list of those.
func parseTargets(content []byte) (targets []*pb.Target, err error) {
	if len(content) > maxFileBytes {
		return nil, errors.New("it is larger than 1 MiB, which is the limit")
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		entries := document.Content
		if entries[0].Kind == yaml.SequenceNode {
			entries = entries[0].Content
		} else if entries[0].ShortTag() == "!!null" {
			continue
		}
		for _, entry := range entries {
			target, err := parseEntry(entry)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", entry.Line, err)
			}
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("it names no target")
	}
	return targets, nil
}

func parseEntry(node *yaml.Node) (*pb.Target, error) {
	entry, err := mapping(node)
	if err != nil {
		return nil, err
	}
	if _, isObject := entry["kind"]; isObject {
		return parseClusterConfig(node)
	}
	kinds := slices.Sorted(maps.Keys(entry))
	if len(kinds) != 1 {
		return nil, fmt.Errorf("an entry has one target and nothing else, such as %s, but this has %.100q", targetSample, kinds)
	}
	target := &pb.Target{}
	kind := fieldNamed(target.ProtoReflect(), kinds[0])
	if kind == nil {
		return nil, fmt.Errorf("%.40q is not a kind of target; the kinds are eks, gke, fleet-feature, rancher and capi", kinds[0])
	}
	if err := fill(target.ProtoReflect().Mutable(kind).Message(), new(entry[kinds[0]])); err != nil {
		return nil, err
	}
	return plan.TargetOf(plan.RequestFor(target))
}

func mapping(node *yaml.Node) (fields map[string]yaml.Node, err error) {
	if node.ShortTag() != "!!map" {
		return nil, errors.New("this is neither a target, such as " + targetSample + ", nor an eksctl ClusterConfig")
	}
	return fields, node.Decode(&fields)
}

// fieldNamed takes a field's name as the API or the command line spells it.
func fieldNamed(message protoreflect.Message, name string) protoreflect.FieldDescriptor {
	fields := message.Descriptor().Fields()
	return cmp.Or(fields.ByJSONName(name), fields.ByName(protoreflect.Name(strings.ReplaceAll(name, "-", "_"))))
}

// fill takes each value as it is written, since YAML would read the account 012345678901 as a number.
func fill(message protoreflect.Message, node *yaml.Node) error {
	fields, err := mapping(node)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, value := fieldNamed(message, name), fields[name]
		var text string
		var yes bool
		switch {
		case field == nil:
			return fmt.Errorf("this kind of target has no field %.40q", name)
		case message.Has(field):
			return fmt.Errorf("%s is given twice", name)
		case field.Kind() == protoreflect.BoolKind && value.Decode(&yes) == nil:
			message.Set(field, protoreflect.ValueOfBool(yes))
		case field.Kind() == protoreflect.StringKind && value.Decode(&text) == nil && text != "":
			message.Set(field, protoreflect.ValueOfString(text))
		default:
			// A template's unset variable must not widen one node group to its cluster, or pick a default place.
			return fmt.Errorf("%s is empty, or is not a %s", name, field.Kind())
		}
	}
	return nil
}

// parseClusterConfig reads only which cluster is meant. What it consists of is found in the cloud.
func parseClusterConfig(node *yaml.Node) (*pb.Target, error) {
	var config struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
		Metadata   struct {
			Name, Region string
			Account      string `yaml:"accountID"`
		}
	}
	if err := node.Decode(&config); err != nil {
		return nil, err
	}
	cluster := config.Metadata
	switch {
	case config.Kind != "ClusterConfig" || !strings.HasPrefix(config.APIVersion, "eksctl.io/"):
		return nil, fmt.Errorf("a %.40q of %.40q is not an eksctl ClusterConfig", config.Kind, config.APIVersion)
	case cluster.Name == "" || cluster.Region == "":
		return nil, errors.New("a ClusterConfig needs metadata.name and metadata.region")
	}
	return plan.TargetOf(&pb.Request{Target: &pb.Request_Eks{Eks: &pb.Eks{Name: cluster.Name, Region: cluster.Region, Account: cluster.Account}}})
}
