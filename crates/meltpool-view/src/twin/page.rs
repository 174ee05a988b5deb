use maud::{DOCTYPE, html};
use serde_json::json;

use super::Scene;
use super::bead::Bead;
use crate::Palette;

/// The page's files: name, media type and text.
pub(super) const FILES: [(&str, &str, &str); 8] = [
    ("report.css", "text/css", crate::report::STYLE),
    ("twin.css", "text/css", include_str!("../../assets/twin/twin.css")),
    ("twin.js", "text/javascript", include_str!("../../assets/twin/twin.js")),
    ("stage.js", "text/javascript", include_str!("../../assets/twin/stage.js")),
    ("bead.js", "text/javascript", include_str!("../../assets/twin/bead.js")),
    ("vr.js", "text/javascript", include_str!("../../assets/twin/vr.js")),
    ("three.min.js", "text/javascript", include_str!("../../assets/twin/three.min.js")),
    ("three.LICENSE", "text/plain", include_str!("../../assets/twin/three.LICENSE")),
];

const MOST_PATH_POINTS: usize = 20_000;

/// The page, with an empty element for each panel.
pub(super) fn page(scene: &Scene) -> String {
    let stride = scene.tool_path.len().div_ceil(MOST_PATH_POINTS).max(1);
    let path = scene.tool_path.iter().step_by(stride).chain(scene.tool_path.last());
    let path = path.filter(|point| point.coords.sum().is_finite());
    let setup = json!({
        "path": path.map(|point| point.map(|mm| (mm * 1e3).round() / 1e3).into()).collect::<Vec<[f64; 3]>>(),
        "colours": Palette::Heat.table()[..255],
        "capacity": Bead::MOST_PIECES,
    });
    let choice = |group: &str, value: &str, label: &str, checked: bool| {
        html! { label { input type="radio" name=(group) value=(value) checked[checked]; (label) } }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (scene.title) " · meltpool" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="report.css";
                link rel="stylesheet" href="twin.css";
                script type="module" src="twin.js" {}
            }
            body {
                header {
                    h1 { (scene.title) }
                    #status {}
                    b #offline.alarm hidden { "No connection: this is the last frame received" }
                    .choice title="What the plots show" {
                        (choice("window", "recent", "Recent", true))
                        (choice("window", "whole", "Whole run", false))
                    }
                    (scene.source.mark())
                }
                figure #stage data-setup=(setup) {
                    canvas aria-label="The bead in 3D" {}
                    figcaption {
                        div { b { "Bead" } p { (scene.bead_note) } }
                        .choice {
                            (choice("colour", "temperature", "Temperature", true))
                            (choice("colour", "alarm", "Alarms", false))
                        }
                        button #vr disabled { "Enter VR" }
                    }
                    #scale {}
                    p #grid {}
                }
                #now { dl #readings.highlights {} #pictures {} }
                #past {
                    #plots {}
                    figure #log {
                        figcaption { b { "Alarms" } }
                        ol #alarms {}
                    }
                }
            }
        }
    };
    page.into_string()
}
