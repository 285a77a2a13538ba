//! The drawings in the program: its icon, and an example of each built-in rule.

use crate::dataset::{Profile, Rule};

pub const ICON: &str = include_str!("../../assets/icon.svg");

/// An SVG, twice as wide as it is high. Another sport's rules have none, whatever they are called.
pub fn of_rule(rule: Rule, profile: &Profile) -> Option<&'static str> {
    Profile::built_in().iter().find(|known| known.name == profile.name)?;
    Some(match profile.rule(rule).id.as_str() {
        "first-touch" => include_str!("../../assets/rules/first-touch.svg"),
        "defensive-return" => include_str!("../../assets/rules/defensive-return.svg"),
        "feeds-spiker" => include_str!("../../assets/rules/feeds-spiker.svg"),
        "attack" => include_str!("../../assets/rules/attack.svg"),
        "side" => include_str!("../../assets/rules/side.svg"),
        "majority" => include_str!("../../assets/rules/majority.svg"),
        "camera-change" => include_str!("../../assets/rules/camera-change.svg"),
        "other" => include_str!("../../assets/rules/other.svg"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_has_a_picture() {
        for profile in Profile::built_in() {
            for rule in profile.rules() {
                let picture = crate::svg::rasterised(of_rule(rule, profile).unwrap(), 160.0).unwrap();
                assert_eq!(picture.dimensions(), (160, 80));
            }
        }
    }
}
