//! LaTeX as MathML, which browsers draw without a script or a font from the web.

use std::sync::LazyLock;

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};

/// The converter recurses once for each brace or command that is still open, so their number is bounded.
const MAX_NESTING: usize = 400;

/// Commands that models use and the converter lacks, in terms of those that it has.
const MACROS: [(&str, &str); 3] = [
    ("boxed", r"\overline{\underline{\,#1\,}}"),
    ("substack", r"\begin{subarray}{c}#1\end{subarray}"),
    ("textcolor", r"{\color{#1}#2}"),
];

static CONVERTER: LazyLock<LatexToMathML> = LazyLock::new(|| {
    let macros = MACROS.map(|(name, meaning)| (name.to_owned(), meaning.to_owned())).to_vec();
    let config = MathCoreConfig { macros, allow_unreliable_rendering: true, ..MathCoreConfig::default() };
    LatexToMathML::new(config).expect("the macros are valid")
});

/// The converter does not escape an operator's name, so it never gets a `<`. This rare relation stands in for one.
const STAND_IN: &str = "⪦";

/// Labels would put IDs and links of the chat's choosing into the page. The rest make a `<` or its stand-in.
const REFUSED: [&str; 5] = [r"\label", r"\eqref", r"\textless", r"\ltcc", STAND_IN];

/// Returns `None` if the formula is not understood.
pub(super) fn to_mathml(latex: &str, is_display: bool) -> Option<String> {
    if latex.matches(['\\', '{', '^', '_']).count() > MAX_NESTING || REFUSED.iter().any(|text| latex.contains(text)) {
        return None;
    }
    let mut pieces = latex.split(r"\lt");
    let mut masked = pieces.next()?.to_owned();
    for piece in pieces {
        masked.extend([if piece.starts_with(|c: char| c.is_ascii_alphabetic()) { r"\lt" } else { STAND_IN }, piece]);
    }
    let display = if is_display { MathDisplay::Block } else { MathDisplay::Inline };
    let converted = CONVERTER.convert_with_local_state(&masked.replace('<', STAND_IN), display).ok()?;
    Some(converted.mathml.replace(STAND_IN, "&lt;"))
}
