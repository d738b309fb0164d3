from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("evaluations.api.urls")),
    path("", include("evaluations.web.accounts")),
    path("", include("evaluations.web.health")),
    path("", include("evaluations.web.urls")),
]
