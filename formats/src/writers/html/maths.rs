//! LaTeX as MathML, which browsers draw without a script or a font from the web.

use std::sync::LazyLock;

use math_core::{LatexToMathML, MathDisplay};

/// The converter recurses once for each brace or command that is still open, so their number is bounded.
const MAX_NESTING: usize = 400;

/// Returns `None` if the formula is not understood.
pub(super) fn to_mathml(latex: &str, is_display: bool) -> Option<String> {
    static CONVERTER: LazyLock<LatexToMathML> = LazyLock::new(LatexToMathML::default);
    // Labels would put IDs and links of the chat's choosing into the page.
    if latex.matches(['\\', '{', '^', '_']).count() > MAX_NESTING
        || latex.contains("\\label")
        || latex.contains("\\eqref")
    {
        return None;
    }
    let display = if is_display { MathDisplay::Block } else { MathDisplay::Inline };
    CONVERTER.convert_with_local_state(latex, display).ok().map(|converted| converted.mathml)
}
