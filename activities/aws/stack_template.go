package aws

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"sigs.k8s.io/yaml"
)

// template is what a stack's template says about its deletion. The zero value,
// for one that could not be read, errs on the side of caution in each answer.
type template struct {
	// retained has the logical ids of the members that the stack will leave in place.
	retained []string
	// text is empty if it could not be read.
	text string
}

func (s *Scope) readTemplate(ctx context.Context, stackID string) template {
	out, err := s.cloudformation.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &stackID})
	if err != nil {
		return template{}
	}
	body := str(out.TemplateBody)
	read := template{text: strings.ReplaceAll(body, "${AWS::StackName}", stackName(stackID))}
	var parsed struct {
		Resources map[string]struct{ DeletionPolicy string }
	}
	// A policy that depends on a condition does not parse, and so counts as Delete.
	if strings.Contains(body, "Retain") && yaml.Unmarshal([]byte(body), &parsed) == nil {
		for logical, resource := range parsed.Resources {
			if strings.HasPrefix(resource.DeletionPolicy, "Retain") {
				read.retained = append(read.retained, logical)
			}
		}
	}
	return read
}

// mayName reports whether the template has a name anywhere. An attachment that
// is wrongly left to its stack fails it once, and is then cleared.
func (t template) mayName(name string) bool {
	for word := range strings.FieldsFuncSeq(t.text, outsideIAMNames) {
		if word == name {
			return true
		}
	}
	return t.text == ""
}

func outsideIAMNames(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_+=.@-", c)
}

// readStack lists a stack's members, and marks those that it will retain.
func (s *Scope) readStack(ctx context.Context, stackID string) ([]member, template, error) {
	templates := make(chan template, 1)
	go func() { templates <- s.readTemplate(ctx, stackID) }()
	members, err := s.listMembers(ctx, stackID)
	read := <-templates
	if err != nil {
		return nil, template{}, err
	}
	for i, m := range members {
		members[i].retained = m.retained || slices.Contains(read.retained, m.logical)
	}
	return members, read, nil
}
