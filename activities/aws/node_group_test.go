package aws

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATemplateNamesOnlyWholeNames(t *testing.T) {
	read := template{text: `{"PolicyName": "shop-uploads", "Arn": "arn:aws:iam::aws:policy/ReadOnlyAccess"}`}
	assert.True(t, read.mayName("shop-uploads"))
	assert.True(t, read.mayName("ReadOnlyAccess"))
	assert.False(t, read.mayName("uploads"))
	assert.True(t, template{}.mayName("anything"))
}

func TestOnlyAStackOfNodesAloneSparesTheirPods(t *testing.T) {
	with := func(kinds ...string) *stack {
		return &stack{members: mapped(kinds, func(kind string) member { return member{memberID: memberID{kind, "id"}} })}
	}
	assert.True(t, with(nodeGroupType, roleType, launchTemplateType).holdsOnlyNodes())
	assert.False(t, with(nodeGroupType, roleType, "AWS::IAM::Policy").holdsOnlyNodes())
	assert.False(t, with(nodeGroupType, roleType, roleType).holdsOnlyNodes())
	assert.False(t, with(nodeGroupType, nodeGroupType).holdsOnlyNodes())
}
