package gcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/cloudresourcemanager/v1"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// PermissionKind has no resources. It is a kind so that its check can be
// skipped: a project's answer leaves out what is granted on one resource.
const PermissionKind = "permission"

// courtesyTimeout bounds a call to Resource Manager that decom can do without.
const courtesyTimeout = 5 * time.Second

func (g *Google) project(ctx context.Context, project string) (*cloudresourcemanager.Project, error) {
	const permission = "resourcemanager.projects.get"
	return read(ctx, g, project, permission, func(ctx context.Context) (*cloudresourcemanager.Project, error) {
		return g.projects.Get(project).Context(ctx).Do()
	})
}

// ProjectID turns a project's number into its id, so that one target has one name. An id needs no call.
func (g *Google) ProjectID(ctx context.Context, project string) (string, error) {
	if !isNumber(project) {
		return project, nil
	}
	found, err := g.project(ctx, project)
	if err != nil {
		problem := *Classify(err)
		problem.Message, problem.Remedy = "cannot look up project number "+project+": "+problem.Message, "give the project's id instead"
		return "", &problem
	}
	return found.ProjectId, nil
}

func (g *Google) projectNumber(ctx context.Context, project string) (string, error) {
	stored, _ := g.numbers.Load(project)
	if number, known := stored.(string); known {
		return number, nil
	}
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	found, err := g.project(ctx, project)
	if err != nil {
		return "", err
	}
	number := strconv.FormatInt(found.ProjectNumber, 10)
	g.numbers.Store(project, number)
	return number, nil
}

// names reports whether a link is to a cluster of this name, whichever way it spells
// the project. It fails if only the project's number could tell, and that cannot be had.
func (s *Scope) names(ctx context.Context, link Link) (bool, error) {
	project := link.Project
	if link.Project = s.cluster.Project; link != s.cluster {
		return false, nil
	}
	if project == s.cluster.Project || !isNumber(project) {
		return project == s.cluster.Project, nil
	}
	number, err := s.number.Get(func() (string, error) { return s.projectNumber(ctx, s.cluster.Project) })
	return project == number, err
}

// perhapsOurs keeps a deletion from ending while r, which names a cluster like this one, may be left of it.
func perhapsOurs(scan *activities.Scan, r *pb.Resource, lookup error) {
	r.Description = join(r.GetDescription(), "it names a cluster like this one, in a project that it gives only by number")
	asked := scan.AskWhose(r, "%s %s may be the cluster's, but the project's number cannot be looked up: %s", r.GetKind(), r.GetId(), Classify(lookup).Message)
	if asked != nil {
		asked.Remedy = "let decom read the project; or " + asked.GetRemedy()
	}
}

// Permissions is the kind that stands for CheckPermissions.
func Permissions() activities.Kind {
	return activities.Kind{
		Name: PermissionKind, Gate: true, Stake: activities.StopsHalfway,
		Find: func(context.Context, *activities.Scan) ([]*pb.Resource, error) { return nil, nil },
	}
}

// CheckPermissions asks each project whether the deletes are allowed, so that a
// missing permission does not show with the work half done. Only a clear no blocks.
func (g *Google) CheckPermissions(ctx context.Context, scan *activities.Scan, options *pb.Options, kinds []activities.Kind, resources []*pb.Resource) []*pb.Blocker {
	if slices.Contains(options.GetSkipKinds(), PermissionKind) {
		return nil
	}
	needed := map[string][]string{}
	for _, kind := range kinds {
		for _, r := range resources {
			if r.GetKind() == kind.Name && kind.Needs != nil && plan.Remains(r) && r.GetFate() == pb.Fate_FATE_DELETE {
				permissions, project := kind.Needs(r)
				needed[project] = append(needed[project], permissions...)
			}
		}
	}
	var blockers []*pb.Blocker
	for _, project := range slices.Sorted(maps.Keys(needed)) {
		lacking, err := g.lacking(ctx, project, slices.Compact(slices.Sorted(slices.Values(needed[project]))))
		if err != nil {
			scan.Unchecked("permission to delete in project %s, before starting: %s", project, Classify(err).Message)
		}
		if len(lacking) > 0 {
			blockers = append(blockers, &pb.Blocker{
				Message:         fmt.Sprintf("the credentials lack the permission %s in project %s", strings.Join(lacking, ", "), project),
				Remedy:          "allow that, or if it is granted on the resources themselves, add --skip-kind " + PermissionKind,
				StopsEverything: true, Cause: pb.Cause_CAUSE_NOT_PERMITTED,
			})
		}
	}
	return blockers
}

func (g *Google) lacking(ctx context.Context, project string, permissions []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	const call = "testIamPermissions" // it needs no permission
	held, err := attempt(ctx, g.limiter(project, call, false), call, func(ctx context.Context) (*cloudresourcemanager.TestIamPermissionsResponse, error) {
		return g.projects.TestIamPermissions(project, &cloudresourcemanager.TestIamPermissionsRequest{Permissions: permissions}).Context(ctx).Do()
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(permissions, func(permission string) bool { return slices.Contains(held.Permissions, permission) }), nil
}
