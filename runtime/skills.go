package runtime

import "swarm/swarm/config"

// skillSet is the skills that a task file can name.
type skillSet struct{}

func findSkills(string, *config.Config) skillSet { return skillSet{} }

func (skillSet) names(string) []string { return nil }

// planSkills lists the files of the agents' skills in Plan.Skills.
func (p *prepared) planSkills(skillSet) error { return nil }
