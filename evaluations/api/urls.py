from django.urls import include, path
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer])

urlpatterns = [
    path("schema", schema, name="api-schema"),
    path("", include("evaluations.api.studies")),
    path("", include("evaluations.api.setup")),
    path("", include("evaluations.api.uploads")),
    path("", include("evaluations.api.documents")),
    path("", include("evaluations.api.images")),
    path("", include("evaluations.api.pages")),
    path("", include("evaluations.api.people")),
    path("", include("evaluations.api.team")),
    path("", include("evaluations.api.workers")),
    path("", include("evaluations.api.review")),
    path("", include("evaluations.api.tool_guesses")),
    path("", include("evaluations.api.lookups")),
    path("", include("evaluations.api.masking")),
    path("", include("evaluations.api.adjudication")),
    path("", include("evaluations.api.messages")),
    path("", include("evaluations.api.ruling_feedback")),
    path("", include("evaluations.api.cases")),
    path("", include("evaluations.api.grid")),
    path("", include("evaluations.api.unblinding")),
    path("", include("evaluations.api.references")),
    path("", include("evaluations.api.reports")),
    path("", include("evaluations.api.decisions")),
    path("", include("evaluations.api.scorers")),
    path("", include("evaluations.api.trials")),
    path("", include("evaluations.api.audit")),
    path("", include("evaluations.api.splits")),
    path("", include("evaluations.api.mappings")),
    path("", include("evaluations.api.jobs")),
    path("", include("evaluations.api.notifications")),
]
